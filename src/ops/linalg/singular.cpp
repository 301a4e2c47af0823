// Singular values, and least squares by them.
#include <cmath>

#include "ops/linalg/small/small.hpp"
#include "ops/linalg/soundness.hpp"

namespace kernlink::linalg {
namespace {

using Kind = DenseCall::Kind;

enum class Vectors { none, thin, full };

Svd decomposed(const Factoring& job, const Array& a, Vectors vectors);

/// The thin SVD of one tall matrix by products, which are much quicker than reflections. The eigenvectors V
/// of AᴴA make the columns of B = A V nearly orthogonal. Scaled to unit length they are then so well
/// conditioned that Cholesky's factor of their products is as accurate as a QR factoring's. There is none
/// where the first step cannot tell the columns apart.
std::optional<Svd> decomposed_by_products(const Factoring& job, const Array& a, Vectors vectors) {
  const DType wide = supported_type(result_type(job.type, float64), &job.context);
  const std::int64_t m = a.shape()[0], n = a.shape()[1];
  if (m < 16 * n || m * n < 1 << 16 || !needs_float64(wide)) return {};
  const Array tall = as_type(a, wide), products = matmul(adjoint(tall), tall);
  // Anything else is replaced, so that it fails the next test rather than `eigh`.
  const auto [squares, turn] = eigh(where(all(abs(products) < 1e280), products, 0));
  if (!(squares(0) > 1e-11 * squares(-1) + 1e-280).item<bool>()) return {};

  const Array turned = matmul(tall, turn), lengths = sqrt(squares);
  const Array across = expand_dims(lengths, {1});
  const Array upper = adjoint(cholesky(matmul(adjoint(turned), turned) / across / lengths));
  Factoring wide_job = job;
  wide_job.type = wide;
  const Svd inner = decomposed(wide_job, matmul(upper * lengths, adjoint(turn)), vectors);
  const Array values = as_type(inner.s, job.real_type());
  if (vectors == Vectors::none) return Svd{{}, values, {}};
  return Svd{as_type(matmul(turned, solve(upper, inner.u) / across), job.type), values,
             as_type(inner.vh, job.type)};
}

/// `columns` made orthonormal from first to last, each keeping its direction.
Array orthonormal(const Array& columns, bool complete) {
  const auto [q, r] = qr(columns, {.complete = complete});
  const Array lengths = diagonal(r, {0, -2, -1});
  part_along(q, q.ndim() - 1, Slice{0, lengths.shape().back()}) *=
      expand_dims(where(lengths == 0, 1, sign(lengths)), {-2});
  return q;
}

/// The SVDs of a batch by `eigh`, which takes it at once. The eigenvalues of [0 Aᴴ; A 0] are the singular
/// values and their negatives, and its eigenvectors are a right and a left singular vector end to end. Those
/// of values near 0 mix with their opposites, which making them orthonormal undoes to within the matrix's
/// rounding.
Svd decomposed_by_eigh(const Factoring& job, const Array& a, Vectors vectors) {
  const std::int64_t m = a.shape().rbegin()[1], n = a.shape().back();
  const int rows = a.ndim() - 2, columns = a.ndim() - 1;
  const Array joined = job.blank(with_matrix(batch_of(a.shape()), n + m, n + m));
  part_along(part_along(joined, rows, Slice{n}), columns, Slice{0, n}).assign(a);
  const Slice greatest{-1, m - 1, -1};
  const auto values_in = [&](const Array& all) { return maximum(part_along(all, rows, greatest), 0); };
  if (vectors == Vectors::none) return {{}, values_in(eigvalsh(joined)), {}};
  const auto [values, both] = eigh(joined);
  const Array kept = part_along(both, columns, greatest);
  return {orthonormal(part_along(kept, rows, Slice{n}), vectors == Vectors::full), values_in(values),
          adjoint(orthonormal(part_along(kept, rows, Slice{0, n}), false))};
}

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
  if (batch.empty() && vectors != Vectors::full) {
    if (auto result = decomposed_by_products(job, a, vectors)) return *std::move(result);
  }
  const Array copy = job.copy(a, batch), status = job.statuses(batch);
  job.require_none(has_nonfinite(copy), not_finite);
  if (m <= 4 * n && job.is_batched(Kind::eigh, batch, {m + n, m + n, 0}))
    return decomposed_by_eigh(job, copy, vectors);
  Svd result{k > 0 ? job.columns(batch, m, k) : Array(), View::fresh(job.real_type(), lengths, &job.context),
             k > 0 ? job.columns(batch, n, n) : Array()};
  const auto run = [&](Kind kind, const Array& matrices) {
    job.run(kind, batch, {m, n, k},
            {{matrices, Access::write},
             {result.s, Access::overwrite},
             {status, Access::overwrite},
             {result.u, Access::overwrite},
             {result.vh, Access::overwrite}});
  };
  if (job.context.capabilities().gpu_solver && k > 0 && n >= 64) {
    run(Kind::polar_svd, job.copy(copy, batch));
    const Array is_sound = all(status == 0) && keep_norms(job, copy, expand_dims(result.s, {-1})) &&
                           are_orthonormal(job, result.u) && are_orthonormal(job, result.vh);
    if (is_sound.item<bool>()) return {result.u, result.s, adjoint(result.vh)};
  }
  run(Kind::svd, copy);
  job.require_none(status != 0, not_converged);
  return result;
}

}  // namespace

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
  const Array x = matmul(adjoint(vh.slice(kept)),
                         matmul(adjoint(u.slice(Slice{}, kept)), right) / s.slice(kept, NewAxis{}));
  const Array residuals =
      rank == n && m > n ? sum(square(abs(matmul(a, x) - right)), {.axis = 0}) : abs(job.blank({0}));
  return {as_type(b.ndim() == 1 ? squeeze(x, {1}) : x, type), as_type(residuals, real_type), rank,
          as_type(s, real_type)};
}

}  // namespace kernlink::linalg
