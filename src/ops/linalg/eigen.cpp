// Eigenvalues and eigenvectors.
#include <numbers>

#include "ops/linalg/small/small.hpp"
#include "ops/linalg/soundness.hpp"

namespace kernlink::linalg {
namespace {

Eigen hermitian_eigen(const Array& a, Triangle triangle, bool with_vectors, std::string_view name) {
  const Factoring job({a}, name);
  const std::int64_t side = job.square_side(a);
  const Shape batch = batch_of(a.shape());
  if (a.size() == 0) return {abs(job.blank(with_row(batch, side))), job.blank(a.shape())};
  const Array lower = triangle == Triangle::L ? a : conjugated(matrix_transpose(a));
  if (small::suits(job, batch, a)) return small::eigh(job, lower, with_vectors);
  const Array vectors = job.copy(lower, batch);
  job.require_none(has_nonfinite(tril(vectors)), not_finite);
  const Array values = job.rows(batch, side, job.real_type()), status = job.statuses(batch);
  const auto run = [&](bool is_checked) {
    job.run(DenseCall::Kind::eigh, batch, {side, side, with_vectors ? side : 0},
            {{vectors, Access::write}, {values, Access::overwrite}, {status, Access::overwrite}}, is_checked);
  };
  if (!job.has_gpu_solver()) {
    run(false);
    job.require_none(status != 0, not_converged);
    return {values, vectors};
  }
  run(side <= DenseCall::longest_batched_side);
  // An element below the diagonal stands for two.
  const Array given = as_type(lower, job.type), diagonals = job.diagonals(side);
  const Array sizes =
      where(diagonals < 0, abs(given) * std::numbers::sqrt2, where(diagonals == 0, real(given), 0));
  Array is_sound = all(status == 0) && keep_norms(job, sizes, expand_dims(values, {-1}));
  if (with_vectors) is_sound = is_sound && are_orthonormal(job, vectors);
  if (is_sound.item<bool>()) return {values, vectors};

  // Scaled to 1, with the identity added and what is negligible dropped, a matrix leaves no tiny remainders.
  const Array greatest = max(abs(tril(given)), {{-2, -1}, true}), scale = where(greatest == 0, 1, greatest);
  const Array scaled = given / scale;
  vectors.assign(where(abs(scaled) < job.epsilon() / side, 0, scaled) + (diagonals == 0));
  run(false);
  job.require_none(status != 0, not_converged);
  return {(values - 1) * squeeze(scale, {-1}), vectors};
}

/// For a real matrix, the columns of a conjugate pair hold the real and the imaginary part of its first
/// vector.
Array unpacked_vectors(const Array& packed, const Array& values) {
  const Array side = sign(imag(expand_dims(values, {-2})));
  const Array before = roll(packed, {1}, -1), after = roll(packed, {-1}, -1);
  const Array imaginary = where(side > 0, after, where(side < 0, -packed, 0));
  return where(side < 0, before, packed) + imaginary * std::complex<double>(0, 1);
}

Eigen general_eigen(const Array& a, bool with_vectors, std::string_view name) {
  const Factoring job({a}, name);
  const std::int64_t side = job.square_side(a);
  const Shape batch = batch_of(a.shape());
  if (a.size() == 0) return {job.blank(with_row(batch, side)), job.blank(a.shape())};
  const Array matrices = job.copy(a, batch), status = job.statuses(batch);
  job.require_none(has_nonfinite(matrices), not_finite);
  const Array values = job.rows(batch, side, result_type(job.type, complex64));
  const Array vectors = with_vectors ? job.columns(batch, side, side) : Array();
  job.run(DenseCall::Kind::eig, batch, {side, side, with_vectors ? side : 0},
          {{matrices, Access::write},
           {values, Access::overwrite},
           {status, Access::overwrite},
           {vectors, Access::overwrite}});
  job.require_none(status != 0, not_converged);
  if (job.type.is_complex()) return {values, vectors};
  if (!any(imag(values)).item<bool>()) return {real(values), vectors};
  return {values, with_vectors ? unpacked_vectors(vectors, values) : vectors};
}

}  // namespace

Eigen eigh(const Array& a, Triangle triangle) { return hermitian_eigen(a, triangle, true, "eigh"); }

Array eigvalsh(const Array& a, Triangle triangle) {
  return hermitian_eigen(a, triangle, false, "eigvalsh").eigenvalues;
}

Eigen eig(const Array& a) { return general_eigen(a, true, "eig"); }

Array eigvals(const Array& a) { return general_eigen(a, false, "eigvals").eigenvalues; }

}  // namespace kernlink::linalg
