#pragma once

#include "ops/axes.hpp"

namespace kernlink {

/// Elements of an array that are named by arrays of positions, which are known to be in range.
class Selection {
 public:
  /// Positions that lie `stride` apart in the array's storage.
  struct Positions {
    Array values;
    std::int64_t stride;
  };

  /// Each element of `base`, moved by each of `positions`, which broadcast to its shape.
  Selection(View base, std::vector<Positions> positions, std::string_view operation)
      : base_(std::move(base)), positions_(std::move(positions)), operation_(operation) {}

  Array read() const;
  void write(const Operand& value) const;

 private:
  void move(const Array& to, const Array& from, bool scatters, bool one_value) const;

  const View base_;
  const std::vector<Positions> positions_;
  const std::string_view operation_;
};

/// As `take_along_axis`, for positions that need no check. They may lack leading axes.
Selection along_axis(const Array& array, const Array& positions, int axis, std::string_view operation);
/// `row[positions]`, likewise.
inline Array picked(const Array& row, const Array& positions, std::string_view operation) {
  return along_axis(row, positions, 0, operation).read();
}

}  // namespace kernlink
