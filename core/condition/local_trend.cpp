#include "core/condition/local_trend.hpp"

#include <Eigen/Core>

#include "core/fit/portable.hpp"

namespace act::detail {
namespace {

constexpr double click_deviations = 6;

using Values = Eigen::Map<const Eigen::ArrayXd>;

Values all_of(const std::vector<double>& values) { return {values.data(), std::ssize(values)}; }

/// By places counted from the middle.
struct Line {
  double level = 0;
  double slope = 0;
};

/// Calls visit(lanes, part), where part(array) is a few elements and `lanes` as many sums, which run side by side.
template <int sums, class Visit>
Eigen::Array<double, 4, sums> in_lanes(Eigen::Index count, Visit visit) {
  Eigen::Array<double, 4, sums> lanes = decltype(lanes)::Zero();
  Eigen::Index i = 0;
  for (; i + 4 <= count; i += 4) visit(lanes, [i](const Values& array) { return array.segment<4>(i); });
  for (auto first = lanes.row(0); i < count; ++i)
    visit(first, [i](const Values& array) { return array.segment<1>(i); });
  return lanes;
}

/// By least squares. Measuring from the first sample leaves exactly nothing of a constant.
Line fit_line(const Values& values, const Taper& taper, bool sloped) {
  const Values weights = all_of(taper.weights), levers = all_of(taper.levers);
  const auto sums = in_lanes<2>(values.size(), [&, origin = values[0]](auto& lanes, auto part) {
    lanes.col(0) += (part(values) - origin) * part(weights);
    lanes.col(1) += (part(values) - origin) * part(levers);
  });
  const double slope = sloped && taper.spread > 0 ? sums.col(1).sum() / taper.spread : 0;
  return {sums.col(0).sum() / taper.total - slope * taper.centre, slope};
}

}  // namespace

Taper::Taper(std::vector<double> given) : weights(std::move(given)), places(weights.size()), levers(weights.size()) {
  const std::size_t count = weights.size();
  for (std::size_t i = 0; i < count; ++i) places[i] = static_cast<double>(i) - static_cast<double>(count - 1) / 2;
  total = all_of(weights).sum();
  centre = (all_of(weights) * all_of(places)).sum() / total;
  for (std::size_t i = 0; i < count; ++i) levers[i] = weights[i] * (places[i] - centre);
  spread = (all_of(levers) * (all_of(places) - centre)).sum();
}

std::vector<double> taper_of(std::size_t count) {
  std::vector<double> taper(count);
  for (std::size_t i = 0; i < count; ++i) {
    taper[i] = square(std::sin(pi<double> * (static_cast<double>(i) + 0.5) / static_cast<double>(count)));
  }
  return taper;
}

double local_trend(const double* values, int stride, const Taper& taper, bool sloped, double at) {
  std::vector<double> plane(stride == 1 ? 0 : taper.weights.size());
  for (std::size_t i = 0; i < plane.size(); ++i) plane[i] = values[i * stride];
  const Values samples(stride == 1 ? values : plane.data(), std::ssize(taper.weights));
  const Values places = all_of(taper.places);
  const auto misfit = [origin = samples[0]](const auto& some, const auto& their_places, Line line) {
    return (some - origin - line.level - line.slope * their_places).square();
  };
  Line line = fit_line(samples, taper, sloped);
  const auto squares = in_lanes<2>(samples.size(), [&](auto& lanes, auto part) {
    const auto each = misfit(part(samples), part(places), line).eval();
    lanes.col(0) += each;
    lanes.col(1) = lanes.col(1).max(each);
  });
  const double limit = click_deviations * std::sqrt(squares.col(0).sum() / static_cast<double>(samples.size()));
  if (std::sqrt(squares.col(1).maxCoeff()) > limit) {
    const Eigen::ArrayXd apart = misfit(samples, places, line).sqrt();
    std::vector<double> weights = taper.weights;
    for (Eigen::Index i = 0; i < apart.size(); ++i) weights[i] = apart[i] > limit ? 0 : weights[i];
    const Line without_clicks = fit_line(samples, Taper(std::move(weights)), sloped);
    // Leaving out the crests of a short oscillation would bias the line, which its absolute misfit shows.
    if ((all_of(taper.weights) * (misfit(samples, places, without_clicks).sqrt() - apart)).sum() < 0)
      line = without_clicks;
  }
  return values[0] + line.level + line.slope * (at + taper.places[0]);
}

double local_trend_despite_gaps(const double* values, int stride, const Taper& taper, bool sloped, double at) {
  if (const double trend = local_trend(values, stride, taper, sloped, at); std::isfinite(trend)) return trend;
  const std::size_t count = taper.weights.size();
  std::vector<double> weights(count);
  double total = 0;
  double weight = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isfinite(values[i * stride])) continue;
    weight += weights[i] = taper.weights[i];
    total += weights[i] * values[i * stride];
  }
  if (weight == 0) return 0;
  std::vector<double> filled(count);
  for (std::size_t i = 0; i < count; ++i) filled[i] = weights[i] > 0 ? values[i * stride] : total / weight;
  // A slope from a few samples would run wild across the gap.
  return local_trend(filled.data(), 1, Taper(std::move(weights)), sloped && 4 * weight > static_cast<double>(count),
                     at);
}

}  // namespace act::detail
