#pragma once

#include "kernlink/create.hpp"

#pragma GCC visibility push(default)
namespace kernlink {
namespace sparse {

/// A matrix in compressed sparse rows, or a vector as one such row. It never changes. The columns of each row
/// rise.
class CsrArray {
 public:
  /// Two extents, or one. The product of two sparse vectors has none.
  const Shape& shape() const& { return shape_; }
  Shape shape() && { return shape_; }
  int ndim() const { return static_cast<int>(shape_.size()); }
  DType dtype() const { return data_.dtype(); }
  Device device() const { return data_.device(); }
  /// The number of stored elements.
  std::int64_t nnz() const { return data_.size(); }

  /// Copies of the stored elements, of their columns, and of where each row starts.
  Array data() const { return data_.clone(); }
  Array indices() const { return indices_.clone(); }
  Array indptr() const { return indptr_.clone(); }

  Array to_dense() const;
  CsrArray to(Device device) const;

 private:
  friend struct Rows;
  CsrArray() = default;

  Shape shape_;
  Array data_;
  Array indices_;
  Array indptr_;
};

/// The elements of a vector or matrix that are not zero.
CsrArray load(const Array& dense, const ArrayOptions& options = {});
/// Row `i` has `data[indptr[i]:indptr[i + 1]]` in the columns that `indices` names, in any order. Repeats are
/// summed. Throws ArgumentError for parts that do not make such a matrix.
CsrArray load(const Array& data, const Array& indices, const Array& indptr, const Shape& shape,
              const ArrayOptions& options = {});

}  // namespace sparse

sparse::CsrArray transpose(const sparse::CsrArray& array);

// The dense factor is a vector or a matrix. These throw ArgumentError, with both shapes, where those do not
// fit.
Array dot(const sparse::CsrArray& a, const Array& b);
Array dot(const Array& a, const sparse::CsrArray& b);
/// It needs about 50 bytes for each product of two stored elements.
sparse::CsrArray dot(const sparse::CsrArray& a, const sparse::CsrArray& b);

}  // namespace kernlink
#pragma GCC visibility pop
