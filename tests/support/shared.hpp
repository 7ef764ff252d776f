// Real recordings lie beside the checkout; tests that need them are skipped where they are absent.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

namespace act::test {

inline std::filesystem::path shared_signal(const std::string& relative) {
  return std::filesystem::path(ACT_SOURCE_DIR) / ".." / "shared" / "signals" / relative;
}

}  // namespace act::test

#define ACT_REQUIRE_SHARED_SIGNALS() \
  if (!std::filesystem::exists(act::test::shared_signal(""))) GTEST_SKIP() << "../shared/signals is absent"
