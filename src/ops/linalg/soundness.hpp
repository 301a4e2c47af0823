#pragma once

#include "ops/linalg/factoring.hpp"

// A GPU's quickest routines do not scale as LAPACK's do. They can fail without saying so on a matrix that is
// tiny or huge, or whose low rank leaves tiny remainders. These pending tests tell, and give one bool for a
// batch.
namespace kernlink::linalg {

inline double rounding_for(const Factoring& job, const Array& matrices) {
  return job.epsilon() * static_cast<double>(32 + matrices.shape().back() + matrices.shape().rbegin()[1]);
}

inline Array are_orthonormal(const Factoring& job, const Array& columns) {
  const Array identity = job.identities({}, columns.shape().back());
  return all(abs(matmul(adjoint(columns), columns) - identity) <= rounding_for(job, columns));
}

/// Whether each of the matrices `after` has the Frobenius norm of its counterpart `before`.
inline Array keep_norms(const Factoring& job, const Array& before, const Array& after) {
  const Axes both{-2, -1};
  const Array greatest = max(abs(before), {both, true}), scale = where(greatest == 0, 1, greatest);
  const Array squares = sum(square(abs(before) / scale), {both});
  return all(abs(sum(square(abs(after) / scale), {both}) - squares) <= squares * rounding_for(job, before));
}

}  // namespace kernlink::linalg
