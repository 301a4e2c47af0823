#pragma once

#include <initializer_list>

#include "ops/builtin.hpp"

namespace kernlink {

/// Throws ArgumentError for one that vendors' libraries cannot count.
void require_dense_extent(std::int64_t extent, std::string_view name);

/// Runs `call` in the device's library, on the storage of `operands`. Those that are handles to nothing are
/// left out.
void run_dense(Context& context, DenseCall call, std::initializer_list<Builtin::Buffer> operands,
               std::string_view name);

/// `shape` without its last two axes.
inline Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }
inline Shape with_row(Shape batch, std::int64_t length) {
  batch.push_back(length);
  return batch;
}
inline Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}
/// What the batches of two stacks of matrices broadcast to. Throws ArgumentError, with both shapes.
Shape common_batch(const Shape& a, const Shape& b, std::string_view name);

}  // namespace kernlink
