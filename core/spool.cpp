#include "core/spool.hpp"

#include <act/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace act::detail {
namespace {

std::string temporary_folder() {
  const char* const chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

[[noreturn]] void fail() {
  const std::string cause = std::strerror(errno);
  throw Error(temporary_folder() + ": cannot use a temporary file: " + cause + "; TMPDIR names another folder");
}

}  // namespace

OpenFile temporary_file() {
  std::string name = temporary_folder() + "/act-XXXXXX";
  const int descriptor = mkstemp(name.data());
  std::FILE* const file = descriptor < 0 ? nullptr : fdopen(descriptor, "w+b");
  if (file == nullptr) fail();
  unlink(name.c_str());
  return {file, [](std::FILE* open) { std::fclose(open); }};
}

void append_to_temporary(const OpenFile& file, const void* bytes, std::size_t count) {
  if (std::fwrite(bytes, 1, count, file.get()) != count || std::fflush(file.get()) != 0) fail();
}

void Spool::write(const void* bytes, std::size_t count) {
  constexpr std::size_t most_in_memory = std::size_t{1} << 20;
  latest_.insert(latest_.end(), static_cast<const char*>(bytes), static_cast<const char*>(bytes) + count);
  size_ += count;
  if (latest_.size() <= most_in_memory) return;
  if (!file_) file_ = temporary_file();
  append_to_temporary(file_, latest_.data(), latest_.size());
  latest_.clear();
}

void Spool::read(std::uint64_t& at, void* bytes, std::size_t count) const {
  const std::uint64_t in_file = size_ - latest_.size();
  auto* out = static_cast<char*>(bytes);
  for (const std::uint64_t end = at + count; at < end;) {
    auto got = static_cast<std::ptrdiff_t>(end - at);
    if (at < in_file) {
      got = pread(fileno(file_.get()), out, std::min(end, in_file) - at, static_cast<off_t>(at));
      if (got <= 0) fail();
    } else {
      std::copy_n(&latest_[at - in_file], got, out);
    }
    out += got;
    at += got;
  }
}

Spool Spool::in_memory(std::uint64_t first, std::uint64_t end) const {
  Spool part;
  part.size_ = end;
  part.latest_.resize(end - first);
  read(first, part.latest_.data(), part.latest_.size());
  return part;
}

}  // namespace act::detail
