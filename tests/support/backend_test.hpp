// One test body for every back end. Those that cannot run here report themselves as skipped.
#pragma once

#include "tests/support/signals.hpp"

namespace act::test {

class BackendTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    for (const BackendStatus& status : backends()) {
      if (status.name == GetParam() && !status.available) GTEST_SKIP() << status.detail;
    }
  }

  /// Separate windows at 256 Hz, with no trend taken out.
  static Options plain(std::size_t window = 512, int order = 10) {
    Options options;
    options.rate = 256;
    options.window = window;
    options.order = order;
    options.overlap = 0;
    options.detrend = Detrend::none;
    options.backend = GetParam();
    return options;
  }
};

inline std::vector<std::string> every_backend() {
  std::vector<std::string> names;
  for (const BackendStatus& status : backends()) names.push_back(status.name);
  return names;
}

/// Those that store no dictionary, and so can take the full automatic one at any window.
inline std::vector<std::string> fused_backends() { return {"cpu", "cuda"}; }

inline std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  for (char& letter : name) letter = letter == '-' ? '_' : letter;
  return name;
}

}  // namespace act::test
