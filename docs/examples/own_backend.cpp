// A back end of one's own: it supplies the search, and act does the rest.
#include <act/act.hpp>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <vector>

namespace {

/// Stores every row, and scores them in plain loops.
class PlainSearcher final : public act::Searcher {
 public:
  explicit PlainSearcher(const act::Dictionary& dictionary)
      : length_(dictionary.row_length()),
        atoms_(dictionary.size(), std::vector<double>(dictionary.rows_per_atom() * length_)) {
    for (std::size_t index = 0; index < atoms_.size(); ++index) dictionary.render(index, atoms_[index]);
  }

  void search(std::span<const float> residuals, std::span<std::int64_t> best) override { find(residuals, best); }
  void search(std::span<const double> residuals, std::span<std::int64_t> best) override { find(residuals, best); }

 private:
  template <class Real>
  void find(std::span<const Real> residuals, std::span<std::int64_t> best) const {
    for (std::size_t window = 0; window < best.size(); ++window) {
      const std::span<const Real> residual = residuals.subspan(window * length_, length_);
      double top = -1;
      for (std::size_t index = 0; index < atoms_.size(); ++index) {
        double score = 0;
        for (std::size_t row = 0; row < atoms_[index].size(); row += length_) {
          score += std::pow(std::inner_product(residual.begin(), residual.end(), &atoms_[index][row], 0.0), 2);
        }
        if (score <= top) continue;
        top = score;
        best[window] = static_cast<std::int64_t>(index);
      }
    }
  }

  std::size_t length_;
  std::vector<std::vector<double>> atoms_;
};

}  // namespace

int main() {
  act::register_backend("plain", "stored dictionary, plain loops",
                        [](const act::Dictionary& dictionary, const act::Options& /*options*/) {
                          return std::make_unique<PlainSearcher>(dictionary);
                        });

  std::vector<double> signal(256);
  for (std::size_t n = 0; n < signal.size(); ++n) {
    const double u = static_cast<double>(n) / 256 - 0.5;
    signal[n] = std::exp(-0.5 * std::pow(u / 0.1, 2)) * std::cos(2 * std::numbers::pi * 30 * u);
  }

  act::Options options;
  options.rate = 256;
  options.window = signal.size();
  options.order = 1;
  options.effort = act::Effort::fast;
  for (const char* backend : {"plain", "cpu"}) {
    options.backend = backend;
    const act::Atom atom = act::transform(signal, options).atoms.at(0);
    std::printf("%s: %.2f s, %.1f Hz, width %.2f s\n", backend, atom.time, atom.frequency, atom.width);
  }
}
