#include <cstddef>

#include "app/commands/command_line.hpp"

#ifdef ACT_TCMALLOC
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int MallocExtension_SetNumericProperty(const char* property, std::size_t value);
#endif

int main(int argc, char** argv) {
#ifdef ACT_TCMALLOC
  // The threads' caches would otherwise creep up to 32 MB, which is more than all else in a live run.
  MallocExtension_SetNumericProperty("tcmalloc.max_total_thread_cache_bytes", std::size_t{1} << 20);
#endif
  return act::app::run_command_line(argc, argv);
}
