// What this computer has.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace act::detail {

std::string processor_name();

/// Options::threads with its default filled in. Throws OptionError if it is out of range.
int thread_count(int asked);

/// Bytes that can be allocated without swapping or passing a container's limit.
std::size_t available_memory();

/// Throws Error, with the size and the back end to use instead, unless the stored dictionary fits in `available` bytes.
void require_room(std::string_view backend, double bytes, std::size_t available, std::string_view instead);

}  // namespace act::detail
