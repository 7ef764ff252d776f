#include <act/act.hpp>

#include <cstdio>
#include <vector>

int main() {
  act::Atom made;
  made.time = 1;
  made.frequency = 20;
  made.width = 0.2;
  made.chirp = 15;
  made.amplitude = 3;
  made.end = 2;
  std::vector<double> signal(512);
  act::add_atoms({&made, 1}, 256, signal);

  act::Options options;
  options.rate = 256;
  options.order = 1;
  act::Plan plan(options);
  const act::Result result = plan.transform(signal);
  for (const act::Atom& atom : result.atoms) {
    std::printf("%.2f s, %.1f Hz, %.1f Hz/s, amplitude %.1f\n", atom.time, atom.frequency, atom.chirp, atom.amplitude);
  }
}
