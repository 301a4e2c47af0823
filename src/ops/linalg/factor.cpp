#include <cmath>

#include "ops/linalg/small/small.hpp"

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

enum class Vectors { none, thin, full };

Svd decomposed(const Factoring& job, const Array& a, Vectors vectors) {
  const Shape batch = batch_of(a.shape());
  const std::int64_t m = a.shape().rbegin()[1], n = a.shape().back();
  if (m < n) {
    const auto [u, s, vh] = decomposed(job, matrix_transpose(a), vectors);
    return vectors == Vectors::none ? Svd{{}, s, {}} : Svd{matrix_transpose(vh), s, matrix_transpose(u)};
  }
  const std::int64_t k = vectors == Vectors::none ? 0 : vectors == Vectors::full ? m : n;
  const Shape lengths = with_row(batch, n);
  if (a.size() == 0) {
    return {k == m ? job.identities(batch, m).clone() : job.blank(with_matrix(batch, m, k)),
            abs(job.blank(lengths)), job.blank(with_matrix(batch, n, n))};
  }
  if (small::suits(job, batch, a)) return small::svd(job, a, k);
  const Array copy = job.copy(a, batch), status = job.statuses(batch);
  job.require_none(has_nonfinite(copy), not_finite);
  const Svd result{k > 0 ? job.columns(batch, m, k) : Array(),
                   View::fresh(job.real_type(), lengths, &job.context),
                   k > 0 ? job.columns(batch, n, n) : Array()};
  job.run(Kind::svd, batch, {m, n, k},
          {{copy, Access::write},
           {result.s, Access::overwrite},
           {status, Access::overwrite},
           {result.u, Access::overwrite},
           {result.vh, Access::overwrite}});
  job.require_none(status != 0, not_converged);
  return result;
}

/// `b` as matrices with as many rows as `a` has.
Array right_side(const Array& a, const Array& b, std::string_view name) {
  if (b.ndim() == 0 || b.shape().rbegin()[b.ndim() > 1 ? 1 : 0] != a.shape().rbegin()[1])
    fail("{}: shapes {} and {} do not have the same number of rows", name, shape_text(a.shape()),
         shape_text(b.shape()));
  return b.ndim() == 1 ? expand_dims(b, {1}) : b;
}

/// The factors of each determinant: the pivots, negated where rows were exchanged.
Array determinant_factors(const Array& a, std::string_view name) {
  const Factoring job({a}, name);
  const std::int64_t side = job.square_side(a);
  const Shape batch = batch_of(a.shape());
  if (a.size() == 0) return job.blank(with_row(batch, side));
  if (small::suits(job, batch, a)) return small::pivots(job, a);
  const Lift lift(job, a);
  const Array factors = job.copy(lift.up(a), batch), rows = job.rows(batch, side, int64);
  const Array has_nan = any(isnan(factors), {{-2, -1}});
  job.run(Kind::lu, batch, {side, side, 0},
          {{factors, Access::write}, {rows, Access::overwrite}, {job.statuses(batch), Access::overwrite}});
  const Array pivots = kernlink::diagonal(lift.down(factors), {0, -2, -1});
  return where(expand_dims(has_nan, {-1}), NAN,
               where(rows == positions_beside(rows, side) + 1, pivots, -pivots));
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
  job.run(Kind::qr, batch, {m, n, 0},
          {{factors, Access::write}, {scales, Access::overwrite}, {job.statuses(batch), Access::overwrite}});
  const Array q = matrix_transpose(job.blank(with_matrix(batch, width, m)));
  part_along(q, a.ndim() - 1, Slice{0, reflections})
      .assign(part_along(factors, a.ndim() - 1, Slice{0, reflections}));
  job.run(Kind::form_q, batch, {m, width, reflections},
          {{q, Access::write}, {scales}, {job.statuses(batch), Access::overwrite}});
  return {q, triu(part_along(factors, a.ndim() - 2, Slice{0, width}))};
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

Svd svd(const Array& a, const SvdOptions& options) {
  return decomposed(Factoring({a}, "svd"), a, options.full_matrices ? Vectors::full : Vectors::thin);
}

Array svdvals(const Array& a) { return decomposed(Factoring({a}, "svdvals"), a, Vectors::none).s; }

Lstsq lstsq(const Array& a, const Array& b, const LstsqOptions& options) {
  Factoring job({a, b}, "lstsq");
  const DType type = job.type, real_type = job.real_type();
  // As in NumPy. In float32 the usual cutoff would drop the intercept of a line through 3000 points.
  job.type = supported_type(result_type(type, float64), &job.context);
  if (a.ndim() > 2 || b.ndim() > 2)
    fail("lstsq takes no batches, such as shapes {} and {}", shape_text(a.shape()), shape_text(b.shape()));
  if (options.rcond && std::isnan(*options.rcond)) fail("lstsq: `rcond` is NaN");
  const std::int64_t m = a.shape()[0], n = a.shape()[1];
  const Array right = as_type(right_side(a, b, job.name), job.type);
  const auto [u, s, vh] = decomposed(job, a, Vectors::thin);
  const auto margin = static_cast<double>(job.real_type() == float64 ? std::max(m, n) : 2);
  const double share = options.rcond.value_or(job.epsilon() * margin);
  const auto rank = sum(s > s.slice(Slice{0, 1}) * (share < 0 ? job.epsilon() : share)).item<std::int64_t>();

  const Slice kept{0, rank};
  const auto adjoint = [&](const Array& matrix) {
    return job.type.is_complex() ? transpose(conj(matrix)) : transpose(matrix);
  };
  const Array x = matmul(adjoint(vh.slice(kept)),
                         matmul(adjoint(u.slice(Slice{}, kept)), right) / s.slice(kept, NewAxis{}));
  const Array residuals =
      rank == n && m > n ? sum(square(abs(matmul(a, x) - right)), {.axis = 0}) : abs(job.blank({0}));
  return {as_type(b.ndim() == 1 ? squeeze(x, {1}) : x, type), as_type(residuals, real_type), rank,
          as_type(s, real_type)};
}

}  // namespace kernlink::linalg
