#pragma once

#include <act/options.hpp>

#include <cstddef>
#include <memory>
#include <span>

namespace act {

/// Consecutive samples of a window.
struct Stretch {
  std::size_t first = 0;
  std::size_t count = 0;
};

/// The atoms that a search chooses from. It describes them; whether they are stored is the back end's affair.
///
/// Each atom is one or two rows, and its score on a residual is the sum over its rows of (row . residual)^2.
/// A complex residual, and so a row, is `window` real parts followed by `window` imaginary parts.
class Dictionary {
 public:
  virtual ~Dictionary() = default;

  [[nodiscard]] virtual std::size_t size() const = 0;
  [[nodiscard]] virtual std::size_t window() const = 0;
  [[nodiscard]] virtual bool is_complex() const = 0;
  /// 1 for a fixed phase, 2 for a free one.
  [[nodiscard]] virtual std::size_t rows_per_atom() const = 0;
  /// Writes the atom's rows_per_atom() * row_length() values. Any thread may call it.
  virtual void render(std::size_t index, std::span<double> rows) const = 0;
  /// Outside these samples the atom is under `tolerance` of its peak. By default, the whole window.
  [[nodiscard]] virtual Stretch support(std::size_t index, double tolerance) const;
  /// As render, with `part`, which holds the atom's support, in the place of the window. By default it calls render.
  virtual void render_part(std::size_t index, Stretch part, std::span<double> rows) const;

  [[nodiscard]] std::size_t row_length() const { return is_complex() ? 2 * window() : window(); }
  /// How many values render_part writes.
  [[nodiscard]] std::size_t values_in(Stretch part) const {
    return rows_per_atom() * (is_complex() ? 2 : 1) * part.count;
  }
};

/// The dictionary that a plan with these options searches.
std::shared_ptr<const Dictionary> make_dictionary(const Options& options);

}  // namespace act
