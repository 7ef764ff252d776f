#include "core/session/window_order.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace act::detail {

Result gather(std::span<const FittedWindow> windows) {
  Result result;
  std::size_t atoms = 0;
  for (const FittedWindow& window : windows) atoms += window.summary.atoms;
  result.atoms.reserve(atoms);
  for (const FittedWindow& window : windows) {
    result.windows.push_back(window.summary);
    for (const Atom& atom : std::span(window.batch->atoms).subspan(window.first_atom, window.summary.atoms)) {
      result.atoms.emplace_back(atom).channel = window.summary.channel;
    }
  }
  return result;
}

WindowOrder::WindowOrder(std::span<const ResultChannel> channels) : channels_(channels), queues_(channels.size()) {
  for (std::size_t c = 0; c < channels.size(); ++c) queues_[c].next_sample = channels[c].first_sample;
}

void WindowOrder::add(FittedWindow window) {
  Queue& queue = queues_[window.summary.channel];
  queue.next_sample = std::llround(window.summary.end * channels_[window.summary.channel].rate);
  held_bytes_ += window.bytes();
  queue.windows.push_back(std::move(window));
}

void WindowOrder::find_horizon() {
  horizon_ = std::numeric_limits<double>::infinity();
  for (std::size_t c = 0; c < queues_.size(); ++c) {
    Queue& queue = queues_[c];
    if (queue.closed) continue;
    // No window starts in a gap, so a channel that has dropped out does not hold back the rest.
    // The last gap may still grow, so it is looked at again.
    const std::vector<Gap>& gaps = channels_[c].gaps;
    for (std::size_t i = queue.next_gap; i < gaps.size() && gaps[i].first_sample <= queue.next_sample; ++i) {
      queue.next_sample = std::max(queue.next_sample, gaps[i].end());
      queue.next_gap = i;
    }
    const double earliest = (static_cast<double>(queue.next_sample) - 0.5) / channels_[c].rate;
    if (earliest < horizon_) laggard_ = c;
    horizon_ = std::min(horizon_, earliest);
  }
}

std::vector<FittedWindow> WindowOrder::release() {
  find_horizon();
  // The windows themselves are too large to sort.
  std::vector<std::pair<double, std::uint32_t>> order;
  for (std::uint32_t c = 0; c < queues_.size(); ++c) {
    const std::deque<FittedWindow>& windows = queues_[c].windows;
    for (auto window = windows.begin(); window != windows.end() && window->summary.start < horizon_; ++window)
      order.emplace_back(window->summary.start, c);
  }
  std::ranges::stable_sort(order, {}, &std::pair<double, std::uint32_t>::first);
  std::vector<FittedWindow> released;
  released.reserve(order.size());
  for (const auto& [start, c] : order) {
    held_bytes_ -= released.emplace_back(std::move(queues_[c].windows.front())).bytes();
    queues_[c].windows.pop_front();
  }
  return released;
}

}  // namespace act::detail
