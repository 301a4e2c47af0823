#pragma once

#include "ops/linalg/factoring.hpp"

// Kernlink's own kernels for matrices of up to 32 × 32. One launch factors a whole batch, and computes a
// pending input on the way. Each function throws LinAlgError as the general routines do, and takes no empty
// array.
namespace kernlink::linalg::small {

/// Whether they take a `batch` of matrices with the last two axes of `a`. It depends only on shapes and the
/// device.
bool suits(const Factoring& job, const Shape& batch, const Array& a);

/// The factors of each determinant.
Array pivots(const Factoring& job, const Array& a);
Array inverse(const Factoring& job, const Array& a);
/// The batches of `a` and `b` broadcast to `batch`.
Array solution(const Factoring& job, const Array& a, const Array& b, const Shape& batch);
/// Of the lower triangle.
Array cholesky(const Factoring& job, const Array& a);
/// Q has so many `columns`.
Qr qr(const Factoring& job, const Array& a, std::int64_t columns);
/// Of the lower triangle.
Eigen eigh(const Factoring& job, const Array& a, bool with_vectors);
/// For matrices that are no wider than tall. U has so many `columns`, and with 0 there are only values.
Svd svd(const Factoring& job, const Array& a, std::int64_t columns);

}  // namespace kernlink::linalg::small
