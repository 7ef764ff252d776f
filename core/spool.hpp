#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace act::detail {

using OpenFile = std::shared_ptr<std::FILE>;

/// A file in TMPDIR that is gone once it is closed. Throws Error naming that folder.
OpenFile temporary_file();
void append_to_temporary(const OpenFile& file, const void* bytes, std::size_t count);

/// Bytes that are written once and read back at will. Past a megabyte they move to a temporary_file().
class Spool {
 public:
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void write(const void* bytes, std::size_t count);
  /// Moves `at` past what it read.
  void read(std::uint64_t& at, void* bytes, std::size_t count) const;
  /// One that holds only the bytes [first, end), at the same places. Many small reads are far quicker from that.
  [[nodiscard]] Spool in_memory(std::uint64_t first, std::uint64_t end) const;

  /// A vector of plain values, with its length.
  template <class Value>
  void write(const std::vector<Value>& values) {
    const std::size_t count = values.size();
    write(&count, sizeof count);
    write(values.data(), count * sizeof(Value));
  }

  template <class Value>
  void read(std::uint64_t& at, std::vector<Value>& values) const {
    std::size_t count = 0;
    read(at, &count, sizeof count);
    values.resize(count);
    read(at, values.data(), count * sizeof(Value));
  }

 private:
  std::uint64_t size_ = 0;
  std::vector<char> latest_;  // all that is not in the file yet
  OpenFile file_;
};

}  // namespace act::detail
