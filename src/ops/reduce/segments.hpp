#pragma once

#include "ops/axes.hpp"
#include "ops/builtin.hpp"

// Rows that are cut into segments, where segment `i` runs from `bounds[i]` up to `bounds[i + 1]`.
namespace kernlink {

/// How often each integer from 0 up to `bins` occurs in an array that holds no others.
Array counts_of(const Array& array, std::int64_t bins, std::string_view operation);
/// The bounds of segments that have these counts.
Array bounds_of(const Array& counts);
/// The segment of each of the `count` elements.
Array segments_of(const Array& bounds, std::int64_t count, std::string_view operation);

Array segment_sums(const Array& bounds, const Array& values, std::string_view operation);
/// The product of a sparse matrix, whose rows are the segments, and a dense one of the values' type.
Array segment_products(const Array& bounds, const Array& values, const Array& indices, const Array& matrix,
                       std::string_view operation);

/// The type in which products of `type` are summed: its own, but for float16, bool and narrow integers.
DType product_type(DType type);
/// A kernel with the parameters of kernels/products.kl, for such a `type`.
Builtin product_kernel(Context& context, std::string_view file, DType type, std::string_view operation);

}  // namespace kernlink
