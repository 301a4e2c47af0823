#include "kernlink/matrices.hpp"

#include <cmath>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Each element's column less its row.
Array diagonal_numbers(std::int64_t rows, std::int64_t columns, Context* home) {
  return counter_array({rows, columns}, {-1, 1}, home);
}

Array ones_where(const Array& mask, const EyeOptions& options, std::string_view name) {
  if (const double k = as_double(options.k, name); k != std::trunc(k))
    fail("{}: `k` must be an integer, not {}", name, k);
  const DType type =
      resolve_type(options.dtype.value_or(DType::Kind::real), options.precision, home_on(options.device));
  if (type.width() > 1) fail("{}: {} is a vector type, which has no such matrix", name, type.name());
  return mask.astype(type);
}

/// As in NumPy, a row stands for a square matrix that repeats it.
Array diagonal_numbers_of(const Array& matrices, std::string_view name) {
  const View& view = View::of(matrices, name);
  if (view.shape.empty()) fail("{}: an array of shape () has no triangle", name);
  return diagonal_numbers(view.shape.rbegin()[view.shape.size() > 1 ? 1 : 0], view.shape.back(), view.home());
}

void require_matrix(const Array& array, std::string_view name) {
  if (array.ndim() != 2) fail("{}: shape {} is not a matrix's", name, shape_text(array.shape()));
}

void require_cube(const Array& array, std::string_view name) {
  const Shape& shape = array.shape();
  if (shape.size() < 2 || std::ranges::count(shape, shape[0]) != std::ssize(shape))
    fail("{}: shape {} must have at least two axes, all of one length", name, shape_text(shape));
}

}  // namespace

Array eye(std::int64_t rows, const EyeOptions& options) {
  const Array numbers = diagonal_numbers(rows, options.columns.value_or(rows), home_on(options.device));
  return ones_where(numbers == options.k, options, "eye");
}

Array tri(std::int64_t rows, const EyeOptions& options) {
  const Array numbers = diagonal_numbers(rows, options.columns.value_or(rows), home_on(options.device));
  return ones_where(numbers <= options.k, options, "tri");
}

Array identity(std::int64_t n, const ArrayOptions& options) {
  return eye(n, {.dtype = options.dtype, .device = options.device, .precision = options.precision});
}

Array diag(const Array& v, std::int64_t k) {
  if (v.ndim() == 2) return diagonal(v, {k});
  if (v.ndim() != 1) fail("diag: shape {} is neither a row's nor a matrix's", shape_text(v.shape()));
  const std::int64_t side = v.size() + std::abs(std::clamp(k, -max_bytes, max_bytes));
  Array result = zeros({side, side}, beside(v, v.dtype()));
  diagonal(result, {k}).assign(v);
  return result;
}

Array diagflat(const Array& v, std::int64_t k) { return diag(flat(v), k); }

Array tril(const Array& m, std::int64_t k) { return where(diagonal_numbers_of(m, "tril") <= k, m, false); }

Array triu(const Array& m, std::int64_t k) { return where(diagonal_numbers_of(m, "triu") >= k, m, false); }

Array vander(const Array& x, const VanderOptions& options) {
  require_row(x, "x", "vander");
  const Array powers = positions_beside(x, options.columns.value_or(x.size()));
  const DType type = supported_beside(x, result_type(x.dtype(), int64));
  // Each power is the product of the squarings that its exponent's bits name.
  const Array exponents = options.increasing ? powers : powers.size() - 1 - powers;
  Array result = ones({x.size(), powers.size()}, beside(x, type));
  Array factor = expand_dims(x.astype(type), {1});
  for (std::int64_t bit = 1; bit < powers.size(); bit *= 2, factor = factor * factor)
    result = where((exponents & bit) != 0, result * factor, result);
  return result;
}

Array trace(const Array& a, const TraceOptions& options) {
  return sum(diagonal(a, {options.offset, options.axis1, options.axis2}),
             {.axis = -1, .dtype = options.dtype});
}

void fill_diagonal(const Array& a, const Operand& val, bool wrap) {
  if (a.ndim() != 2) require_cube(a, "fill_diagonal");
  const Array values = as_assigned(val, a.dtype());
  if (a.size() == 0 || values.size() == 0) return;
  if (const std::int64_t columns = a.shape()[1]; wrap && a.shape()[0] > columns) {
    return put(a, positions_beside(a, divided_up(a.size(), columns + 1)) * (columns + 1), values);
  }
  Array line = a;
  while (line.ndim() > 1) line = diagonal(line);
  line.assign(resize(values, line.shape()));
}

std::vector<Array> diag_indices(std::int64_t n, int ndim) {
  if (ndim < 0 || ndim > static_cast<int>(max_rank)) fail("diag_indices: an array cannot have {} axes", ndim);
  std::vector<Array> positions(ndim, arange(n));
  return positions;
}

std::vector<Array> tril_indices(std::int64_t n, std::int64_t k, std::optional<std::int64_t> m) {
  return nonzero(diagonal_numbers(n, m.value_or(n), nullptr) <= k);
}

std::vector<Array> triu_indices(std::int64_t n, std::int64_t k, std::optional<std::int64_t> m) {
  return nonzero(diagonal_numbers(n, m.value_or(n), nullptr) >= k);
}

std::vector<Array> diag_indices_from(const Array& arr) {
  require_cube(arr, "diag_indices_from");
  std::vector<Array> positions(arr.ndim(), positions_beside(arr, arr.shape()[0]));
  return positions;
}

std::vector<Array> tril_indices_from(const Array& arr, std::int64_t k) {
  require_matrix(arr, "tril_indices_from");
  return nonzero(diagonal_numbers_of(arr, "tril_indices_from") <= k);
}

std::vector<Array> triu_indices_from(const Array& arr, std::int64_t k) {
  require_matrix(arr, "triu_indices_from");
  return nonzero(diagonal_numbers_of(arr, "triu_indices_from") >= k);
}

}  // namespace kernlink
