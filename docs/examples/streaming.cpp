// Atoms from samples as they arrive, here from a device that sends 32 at a time.
#include <act/act.hpp>

#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

constexpr double rate = 256;

/// A burst of 13 Hz every five seconds.
float measure(int sample) {
  const double u = std::fmod(sample / rate, 5) - 2.5;
  return static_cast<float>(30 * std::exp(-0.5 * std::pow(u / 0.2, 2)) * std::cos(2 * std::numbers::pi * 13 * u));
}

void report(const act::Result& finished, int samples_so_far) {
  for (const act::Atom& atom : finished.atoms) {
    if (atom.amplitude < 5) continue;
    std::printf("%.1f Hz at %.1f s, known at %.1f s\n", atom.frequency, atom.time, samples_so_far / rate);
  }
}

}  // namespace

int main() {
  act::Options options;
  options.rate = rate;
  options.order = 2;
  act::Plan plan(options);
  act::Stream stream(plan);
  const std::uint32_t channel = stream.add_channel();
  std::printf("delay: %.1f s\n", static_cast<double>(stream.delay()) / rate);

  int received = 0;
  while (received < 20 * rate) {
    std::array<float, 32> packet{};
    for (float& sample : packet) sample = measure(received++);
    stream.push(channel, packet);
    report(stream.flush(), received);
  }
  report(stream.finish(), received);
}
