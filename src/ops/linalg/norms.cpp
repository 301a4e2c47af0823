// Norms, and what singular values tell of a matrix.
#include <cmath>

#include "ops/linalg/factoring.hpp"

namespace kernlink::linalg {
namespace {

Array norm_of_vectors(const Array& x, const std::optional<NormOrder>& order, const Axes& axes,
                      bool keepdims) {
  if (order && std::holds_alternative<std::string>(*order))
    fail("norm: the order '{}' is not one of a vector's", std::get<std::string>(*order));
  const double power = order ? std::get<double>(*order) : 2;
  const SumOptions summing{axes, keepdims};
  if (power == 2) {
    const Array total = sum(squared_magnitude(as_type(x, working_type_of(x.dtype()))), summing);
    return as_type(sqrt(total), real_type_of(x.dtype()));
  }
  if (power == 1) return sum(abs(x), summing);
  if (power == 0) return sum((x != 0).astype(real_type_of(x.dtype())), summing);
  if (power == INFINITY) return max(abs(x), {axes, keepdims, 0});
  if (power == -INFINITY) return min(abs(x), {axes, keepdims});
  return pow(sum(pow(abs(x), power), summing), 1 / power);
}

/// Over the last two axes.
Array norm_of_matrices(const Array& x, const std::optional<NormOrder>& order) {
  const NormOrder kind = order.value_or("fro");
  if (const auto* name = std::get_if<std::string>(&kind)) {
    if (choice_of(*name, {"nuc", "fro", "f"}, "norm: `ord`") == 0) return sum(svdvals(x), {-1});
    return norm_of_vectors(x, {}, {-2, -1}, false);
  }
  const double power = std::get<double>(kind), size = std::abs(power);
  if (size != 1 && size != 2 && size != INFINITY) fail("norm: the order {} is not one of a matrix's", power);
  const Array candidates = size == 2 ? svdvals(x) : sum(abs(x), {size == 1 ? -2 : -1});
  return power > 0 ? max(candidates, {.axis = -1, .initial = 0}) : min(candidates, {-1});
}

/// The greatest of each matrix's singular values `s` that counts as 0.
Array cutoff_of(const Array& a, const Array& s, const std::optional<Operand>& rtol) {
  const auto longer = static_cast<double>(std::max(a.shape().back(), a.shape().rbegin()[1]));
  const Array share = as_assigned(rtol.value_or(longer * epsilon_of(s.dtype())), s.dtype());
  return max(s, {-1, true, 0}) * expand_dims(share, {-1});
}

}  // namespace

Array norm(const Array& x, const NormOptions& options) {
  const Array values = as_inexact(x);
  const std::vector<int> ascending = resolve_axes(options.axis, x.shape(), "norm");
  if (ascending.size() == 1 || (!options.ord && !options.axis.list))
    return norm_of_vectors(values, options.ord, options.axis, options.keepdims);
  if (ascending.size() != 2)
    fail("norm: {} axes of shape {} are neither vectors nor matrices", ascending.size(),
         shape_text(x.shape()));
  const Array norms =
      norm_of_matrices(moveaxis(values, options.axis.list.value_or(ascending), {-2, -1}), options.ord);
  return options.keepdims ? expand_dims(norms, ascending) : norms;
}

Array vector_norm(const Array& x, const NormOptions& options) {
  return norm_of_vectors(as_inexact(x), options.ord, options.axis, options.keepdims);
}

Array matrix_norm(const Array& x, const NormOptions& options) {
  return norm(x, {options.ord, {-2, -1}, options.keepdims});
}

Array cond(const Array& x, const std::optional<NormOrder>& p) {
  const Factoring job({x}, "cond");
  if (x.size() == 0) fail<LinAlgError>("cond: shape {} is empty", shape_text(x.shape()));
  const NormOrder order = p.value_or(2.0);
  if (order == NormOrder(2.0) || order == NormOrder(-2.0)) {
    const Array s = svdvals(x), greatest = along_last_axis(s, 0), least = along_last_axis(s, -1);
    return where(greatest == 0, INFINITY, order == NormOrder(2.0) ? greatest / least : least / greatest);
  }
  const Array unit = eye(job.square_side(x), {.dtype = job.type, .device = job.context.device()});
  const auto [inverse, is_singular] = solution_or_failure(job, x, unit);
  const Array usable = where(expand_dims(is_singular, {-2, -1}), unit, inverse);
  return where(is_singular, INFINITY,
               norm_of_matrices(as_type(x, job.type), order) * norm_of_matrices(usable, order));
}

Array pinv(const Array& a, const std::optional<Operand>& rtol) {
  const auto [u, s, vh] = svd(a, {false});
  const Array inverses = where(s > cutoff_of(a, s, rtol), 1 / s, 0);
  return matrix_transpose(conjugated(matmul(u * expand_dims(inverses, {-2}), vh)));
}

Array matrix_rank(const Array& a, const RankOptions& options) {
  if (options.tol && options.rtol) fail("matrix_rank takes `tol` or `rtol`, but not both");
  if (a.ndim() < 2) return any(a).astype(int64);
  const Array s = svdvals(a);
  return sum(s > (options.tol ? expand_dims(as_array(*options.tol), {-1}) : cutoff_of(a, s, options.rtol)),
             {-1});
}

}  // namespace kernlink::linalg
