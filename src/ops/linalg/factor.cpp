// Solutions, determinants, and the factorings of Cholesky and Householder.
#include <cmath>

#include "ops/linalg/small/small.hpp"
#include "ops/linalg/soundness.hpp"

namespace kernlink::linalg {
namespace {

using Kind = DenseCall::Kind;

/// A pivot is what is left of an element once products of the factors are taken from it. Comparing it with
/// those, rather than with other pivots, accepts a matrix whose rows or columns differ greatly in scale.
/// Factors that are not finite count as lost too.
Array has_lost_pivot(const Factoring& job, const Array& factors) {
  const OneStatement statement;
  const Array diagonals = job.diagonals(factors.shape().back()), sizes = abs(factors);
  const Array terms = where(diagonals < 0, sizes * abs(matrix_transpose(factors)) * (2 * job.epsilon()),
                            where(diagonals == 0, -sizes, 0));
  return any(!(sum(where(isfinite(factors), terms, NAN), {.axis = -1}) < 0), {.axis = -1});
}

/// Vendors' routines multiply by a pivot's reciprocal, which overflows for a subnormal one. So matrices of
/// only tiny elements are scaled up by a power of two first.
class Lift {
 public:
  Lift(const Factoring& job, const Array& matrices)
      : type_(job.type),
        factor_(job.real_type() == float64 ? 0x1p511 : 0x1p63),
        is_tiny_(all(abs(as_type(matrices, type_)) < 1 / factor_, {.axis = {-2, -1}, .keepdims = true})) {}

  Array up(const Array& matrices) const { return times(as_type(matrices, type_), factor_); }
  Array down(const Array& matrices) const { return times(matrices, 1 / factor_); }

 private:
  Array times(const Array& matrices, double factor) const {
    return where(is_tiny_, matrices * factor, matrices);
  }

  const DType type_;
  const double factor_;
  const Array is_tiny_;
};

Array solved(const Factoring& job, const Array& a, const Array& b) {
  const Shape batch = common_batch(a.shape(), b.shape(), job.name);
  const std::int64_t side = a.shape().back(), count = b.shape().back();
  if (element_count(batch) * side * count == 0) return job.blank(with_matrix(batch, side, count));
  // A lane takes a whole column, so one matrix with many had better go to the library.
  if (count <= std::max<std::int64_t>(element_count(batch), 256) && small::suits(job, batch, a))
    return small::solution(job, a, b, batch);
  const auto [x, failed] = solution_or_failure(job, a, b);
  if (!any(failed).item<bool>()) return x;
  job.require_none(has_nonfinite(job.copy(a, batch)), not_finite);
  job.refuse(failed, job.singular());
}

/// The factors of each determinant: the pivots, negated where rows were exchanged.
Array determinant_factors(const Array& a, std::string_view name) {
  const Factoring job({a}, name);
  const std::int64_t side = job.square_side(a);
  const Shape batch = batch_of(a.shape());
  if (a.size() == 0) return job.blank(with_row(batch, side));
  if (small::suits(job, batch, a)) return small::pivots(job, a);
  const Lift lift(job, a);
  const Array factors = job.copy(lift.up(a), batch);
  const Array rows = job.rows(batch, side, job.call(Kind::lu, batch, {side, side, 0}).pivot_type());
  const Array has_nan = any(isnan(factors), {{-2, -1}});
  job.run(Kind::lu, batch, {side, side, 0},
          {{factors, Access::write}, {rows, Access::overwrite}, {job.statuses(batch), Access::overwrite}});
  const Array pivots = kernlink::diagonal(lift.down(factors), {0, -2, -1});
  return where(expand_dims(has_nan, {-1}), NAN,
               where(rows == positions_beside(rows, side) + 1, pivots, -pivots));
}

/// The first `width` columns of Q, for which no vendor has a routine on batches. With the reflections'
/// vectors V and their scales D, Q is I - V (I + D S)⁻¹ D Vᴴ, where S is the part of VᴴV above the diagonal.
Array product_of_reflections(const Factoring& job, const Array& below, const Array& scales,
                             std::int64_t width) {
  const Shape batch = batch_of(below.shape());
  const std::int64_t m = below.shape().rbegin()[1], count = below.shape().back();
  const auto identity = [&](std::int64_t rows, std::int64_t columns) {
    return eye(rows, {.columns = columns, .dtype = job.type, .device = job.context.device()});
  };
  const Array vectors = tril(below, -1) + identity(m, count), by_row = expand_dims(scales, {-1});
  const Array steps =
      job.copy(identity(count, count) + by_row * triu(matmul(adjoint(vectors), vectors), 1), batch);
  const Array weights =
      job.copy(by_row * adjoint(part_along(vectors, below.ndim() - 2, Slice{0, width})), batch);
  job.run(Kind::solve, batch, {count, width, 0},
          {{steps, Access::write}, {weights, Access::write}, {job.statuses(batch), Access::overwrite}});
  return identity(m, width) - matmul(vectors, weights);
}

}  // namespace

std::pair<Array, Array> solution_or_failure(const Factoring& job, const Array& a, const Array& b) {
  const Shape batch = common_batch(a.shape(), b.shape(), job.name);
  const Lift lift(job, a);
  const Array factors = job.copy(lift.up(a), batch), x = job.copy(lift.up(b), batch);
  // cuSOLVER's factors can be finite where the matrix is not, so this is asked before they replace it.
  const Array nonfinite = has_nonfinite(factors);
  job.run(Kind::solve, batch, {a.shape().back(), b.shape().back(), 0},
          {{factors, Access::write}, {x, Access::write}, {job.statuses(batch), Access::overwrite}});
  return {x, nonfinite || has_lost_pivot(job, factors)};
}

Array det(const Array& a) { return prod(determinant_factors(a, "det"), {-1}) + 0; }

Slogdet slogdet(const Array& a) {
  const Array factors = determinant_factors(a, "slogdet");
  return {prod(sign(factors), {-1}) + 0, sum(log(abs(factors)), {-1})};
}

Qr qr(const Array& a, const QrOptions& options) {
  const Factoring job({a}, "qr");
  const Shape batch = batch_of(a.shape());
  const std::int64_t m = a.shape().rbegin()[1], n = a.shape().back(), reflections = std::min(m, n);
  const std::int64_t width = options.complete ? m : reflections;
  if (a.size() == 0)
    return {part_along(job.identities(batch, m), a.ndim() - 1, Slice{0, width}).clone(),
            job.blank(with_matrix(batch, width, n))};
  if (small::suits(job, batch, a)) return small::qr(job, a, width);
  const Array factors = job.copy(a, batch), scales = job.rows(batch, reflections, job.type);
  job.require_none(has_nonfinite(factors), not_finite);
  const Array vectors = part_along(factors, a.ndim() - 1, Slice{0, reflections});
  const auto triangular_factor = [&](bool is_checked) {
    job.run(Kind::qr, batch, {m, n, 0},
            {{factors, Access::write}, {scales, Access::overwrite}, {job.statuses(batch), Access::overwrite}},
            is_checked);
    return triu(part_along(factors, a.ndim() - 2, Slice{0, width}));
  };
  if (job.is_batched(Kind::qr, batch, {m, n, 0})) {
    const Array r = triangular_factor(true), q = product_of_reflections(job, vectors, scales, width);
    // Each column is a matrix of its own here, since they may differ greatly in scale.
    const auto columns_of = [&](const Array& matrices) {
      return expand_dims(matrix_transpose(as_type(matrices, job.type)), {-1});
    };
    if ((are_orthonormal(job, q) && keep_norms(job, columns_of(a), columns_of(r))).item<bool>())
      return {q, r};
    factors.assign(a);
  }
  const Array r = triangular_factor(false);
  const Array q = matrix_transpose(job.blank(with_matrix(batch, width, m)));
  part_along(q, a.ndim() - 1, Slice{0, reflections}).assign(vectors);
  job.run(Kind::form_q, batch, {m, width, reflections},
          {{q, Access::write}, {scales}, {job.statuses(batch), Access::overwrite}});
  return {q, r};
}

Array solve(const Array& a, const Array& b) {
  const Factoring job({a, b}, "solve");
  job.square_side(a);
  const Array x = solved(job, a, right_side(a, b, job.name));
  return b.ndim() == 1 ? squeeze(x, {-1}) : x;
}

Array inv(const Array& a) {
  const Factoring job({a}, "inv");
  const std::int64_t side = job.square_side(a);
  if (a.size() > 0 && small::suits(job, batch_of(a.shape()), a)) return small::inverse(job, a);
  return solved(job, a, eye(side, {.dtype = job.type, .device = job.context.device()}));
}

Array cholesky(const Array& a, const CholeskyOptions& options) {
  const Factoring job({a}, "cholesky");
  const std::int64_t side = job.square_side(a);
  if (a.size() == 0) return job.blank(a.shape());
  const Shape batch = batch_of(a.shape());
  const Array lower = options.upper ? matrix_transpose(a) : a;
  if (small::suits(job, batch, a)) {
    const Array factor = small::cholesky(job, lower);
    return options.upper ? matrix_transpose(factor) : factor;
  }
  const Array factor = job.copy(lower, batch), status = job.statuses(batch);
  // Only one triangle is read.
  const auto triangle_of = [&](const Array& matrices) {
    return where(job.diagonals(side) <= 0, matrices, 0);
  };
  const Array nonfinite = has_nonfinite(triangle_of(factor));
  job.run(Kind::cholesky, batch, {side, side, 0}, {{factor, Access::write}, {status, Access::overwrite}});
  const Array failed = nonfinite || status != 0;
  if (any(failed).item<bool>()) {
    job.require_none(nonfinite, not_finite);
    job.refuse(failed, not_definite);
  }
  return options.upper ? where(job.diagonals(side) >= 0, matrix_transpose(factor), 0) : triangle_of(factor);
}

}  // namespace kernlink::linalg
