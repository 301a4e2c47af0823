#pragma once

#include "array/lazy.hpp"
#include "ops/axes.hpp"

namespace kernlink {

/// Elements of an array that are named by arrays of positions, which are known to be in range.
class Selection {
 public:
  /// Each element of `base`, moved by each of `positions`, which broadcast to its shape. Unless `may_repeat`,
  /// no element is named twice.
  Selection(View base, std::vector<Positions> positions, bool may_repeat, std::string_view operation)
      : base_(std::move(base)),
        positions_(std::move(positions)),
        may_repeat_(may_repeat),
        operation_(operation) {}

  Array read() const { return gathered(base_, positions_, operation_); }
  /// An element that is named several times keeps the last of its values.
  void write(const Operand& value) const;
  /// Replaces each element by `function` of it and its value, in order, once for each time that it is named.
  /// A GPU may group the values of a sum or an extreme otherwise, in the same way in every run.
  void combine(const Operator& function, const Array& values) const;

 private:
  /// `value` in the type of a component, with a vector's components as a last axis.
  Array components_of(const Operand& value) const;
  /// Where each selected component lies in the storage, in the selection's shape.
  Array offsets() const;
  /// Whether each choice of positions is the last that names its elements, in the shape that they broadcast
  /// to.
  Array is_last_of_its_kind() const;
  /// Whether it has about as many elements as the whole storage, and that can be written as a whole.
  bool is_dense() const;
  void write_from_last_places(const Array& values, const Array& offsets) const;

  const View base_;
  const std::vector<Positions> positions_;
  const bool may_repeat_;
  const std::string_view operation_;
};

/// What `array[picks]` names, where at least one pick is an array. Throws IndexError.
Selection selected(const Array& array, const std::vector<Pick>& picks, std::string_view operation);
/// As `take_along_axis`, for positions that need no check. They may lack leading axes. Those that are written
/// must all differ.
Selection along_axis(const Array& array, const Array& positions, int axis, std::string_view operation);
/// `row[positions]`, likewise.
inline Array picked(const Array& row, const Array& positions, std::string_view operation) {
  return along_axis(row, positions, 0, operation).read();
}

}  // namespace kernlink
