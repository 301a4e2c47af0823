#include "kernlink/detail/numpy_forms.hpp"

#include <cmath>

#include "ops/arguments.hpp"
#include "ops/arrange/sets.hpp"
#include "ops/compose.hpp"
#include "ops/reduce/covariance.hpp"
#include "ops/signals/polynomials.hpp"

namespace kernlink::detail::forms {
namespace {

namespace kl = kernlink;
using kl::sparse::CsrArray;

/// A tuple, unless there is just one.
Value one_or_tuple(const std::vector<Array>& arrays) {
  return arrays.size() == 1 ? Value(arrays[0]) : value_of(arrays);
}

Value view_of_each(Array (*view)(const Array&), std::vector<Array> arrays) {
  std::ranges::transform(arrays, arrays.begin(), view);
  return one_or_tuple(arrays);
}

/// None unless a factor is sparse.
std::optional<Product> sparse_product(const Factor& a, const Factor& b) {
  const auto *left = std::get_if<CsrArray>(&a), *right = std::get_if<CsrArray>(&b);
  if (left != nullptr && right != nullptr) {
    const CsrArray product = kl::dot(*left, *right);
    return product.ndim() > 0 ? Product(product) : product.to_dense();
  }
  if (left != nullptr) return kl::dot(*left, as_array(std::get<Operand>(b)));
  if (right != nullptr) return kl::dot(as_array(std::get<Operand>(a)), *right);
  return {};
}

/// The letters for a list of axis numbers and ellipses.
std::string subscripts_of(const Value& numbers) {
  const auto* list = std::get_if<List>(&numbers);
  if (list == nullptr)
    fail("einsum takes subscripts and then operands, or a list of axis numbers after each operand");
  std::string text;
  for (const Value& item : list->items) {
    const auto number = Reader<int>::read(item);
    if (!std::holds_alternative<Ellipsis>(item) && (!number || *number < 0 || *number >= 52))
      fail("einsum: an axis number must be from 0 to 51, or be ...");
    text +=
        number ? std::string(1, static_cast<char>(*number < 26 ? 'A' + *number : 'a' + *number - 26)) : "...";
  }
  return text;
}

}  // namespace

Shape shape(const Array& a) { return a.shape(); }

int ndim(const Array& a) { return a.ndim(); }

std::int64_t size(const Array& a, const Axes& axis) {
  return extent_of(a.shape(), resolve_axes(axis, a.shape(), "size"));
}

Array array(const Array& object, const NewArrayOptions& options) {
  if (options.ndmin > static_cast<int>(max_rank)) fail("array: an array cannot have {} axes", options.ndmin);
  return with_rank(asarray(object, {options.dtype, options.order, options.device, options.copy}),
                   options.ndmin);
}

Array full(Shape shape, const Operand& fill_value, const ArrayOptions& options) {
  const bool converts = options.dtype && fill_value.scalar() != nullptr;
  return kl::full(std::move(shape), converts ? assignable(*fill_value.scalar(), *options.dtype) : fill_value,
                  options);
}

Array arange(std::optional<Scalar> start, std::optional<Scalar> stop, Scalar step,
             const ArrayOptions& options) {
  if (!start && !stop) fail("arange needs `stop`");
  return kl::arange(start && stop ? *start : 0, stop ? *stop : *start, step, options);
}

Value linspace(const Operand& start, const Operand& stop, std::int64_t num, bool retstep,
               const LinspaceOptions& options) {
  Array samples = kl::linspace(start, stop, num, options);
  if (!retstep) return samples;
  const auto intervals = static_cast<double>(options.endpoint ? num - 1 : num);
  const Array step = subtract(multiply(stop, 1.0), start) / (intervals > 0 ? intervals : NAN);
  return value_of(std::pair(samples, computed(placed_on(step, beside(samples, bool_).device))));
}

Value indices(const Shape& dimensions, bool sparse, const ArrayOptions& options) {
  if (!sparse) return kl::indices(dimensions, options);
  std::vector<Array> rows;
  for (const std::int64_t extent : dimensions) rows.push_back(kl::arange(extent, options));
  return value_of(meshgrid(rows, {false, true, GridIndexing::ij}));
}

Value atleast_1d(const std::vector<Array>& arrays) { return view_of_each(kl::atleast_1d, arrays); }

Value atleast_2d(const std::vector<Array>& arrays) { return view_of_each(kl::atleast_2d, arrays); }

Value atleast_3d(const std::vector<Array>& arrays) { return view_of_each(kl::atleast_3d, arrays); }

std::vector<Array> unstack(const Array& x, int axis) {
  std::vector<Array> entries = kl::unstack(x, axis);
  if (x.ndim() == 1) std::ranges::transform(entries, entries.begin(), element_copy);
  return entries;
}

Array real(const Array& val) { return real_view(val); }

Array imag(const Array& val) { return imag_view(val); }

Array clip(const Operand& a, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  // The value stands in for a missing lower bound. An integer's own limit takes a lower one that is past its
  // range.
  if (max || !min) return kl::clip(a, min.value_or(a), max.value_or(a));
  const bool whole = min->scalar() != nullptr && dtype_in(*min).is_integer() && dtype_in(a).is_integer();
  return whole ? kl::clip(as_array(a), *min, UINT64_MAX) : maximum(a, *min);
}

Value where(const Operand& condition, const std::optional<Operand>& x, const std::optional<Operand>& y) {
  if (x.has_value() != y.has_value()) fail("where takes both `x` and `y`, or neither");
  return x ? Value(kl::where(condition, *x, *y)) : value_of(nonzero(as_array(condition)));
}

Array take_along_axis(const Array& arr, const Array& indices, std::optional<int> axis) {
  return kl::take_along_axis(flat_unless(axis, arr), indices, {axis});
}

Value unique(const Array& ar, const UniqueFlags& flags, const UniqueOptions& options) {
  const UniqueAll found = distinct_entries(
      ar, options, {flags.return_index || flags.return_inverse, flags.return_inverse, flags.return_counts});
  std::vector results{found.values};
  if (flags.return_index) results.push_back(found.indices);
  if (flags.return_inverse) results.push_back(found.inverse_indices);
  if (flags.return_counts) results.push_back(found.counts);
  return one_or_tuple(results);
}

Value intersect1d(const Array& ar1, const Array& ar2, bool return_indices) {
  Array common = kl::intersect1d(ar1, ar2);
  if (!return_indices) return common;
  const auto first_places = [&](const Array& array) {
    const UniqueAll found = distinct_entries(array, {}, {.positions = true});
    return take(found.indices, searchsorted(found.values, common));
  };
  return value_of(std::vector{common, first_places(ar1), first_places(ar2)});
}

Value average(const Array& a, bool returned, const AverageOptions& options) {
  return returned ? value_of(average_and_weight(a, options)) : kl::average(a, options);
}

Value histogramdd(const Value& sample, const GridHistogramOptions& options) {
  const Array given = array_of(sample, "histogramdd");
  const auto [counts, edges] =
      kl::histogramdd(std::holds_alternative<List>(sample) ? transpose(given) : given, options);
  return List{{counts, value_of(edges, false)}};
}

Value gradient(const Array& f, const std::vector<Operand>& spacing, const GradientOptions& options) {
  return one_or_tuple(kl::gradient(f, spacing, options));
}

Value polyfit(const Array& x, const Array& y, std::int64_t deg, const FitOptions& options) {
  const auto [solution, rcond, design, scales] = fit_polynomial(x, y, deg, {options.rcond, options.w});
  if (options.full)
    return List{{solution.x, solution.residuals, Scalar(solution.rank), solution.s, Scalar(rcond)}};
  if (options.cov == decltype(options.cov)(false)) return solution.x;
  Array covariance = kl::linalg::inv(kl::matmul(transpose(design), design)) / outer(scales, scales);
  if (y.ndim() > 1) covariance = expand_dims(covariance, {-1});
  if (const auto* word = std::get_if<std::string>(&options.cov)) {
    choice_of(*word, {"unscaled"}, "polyfit: `cov`");
  } else {
    if (x.size() <= deg + 1) fail("polyfit: scaling the covariance needs more than {} points", deg + 1);
    covariance = covariance * solution.residuals / (x.size() - deg - 1);
  }
  return List{{solution.x, covariance}};
}

Product matmul(const Factor& a, const Factor& b, const ProductOptions& options) {
  if (auto product = sparse_product(a, b)) return *product;
  return kl::matmul(as_array(std::get<Operand>(a)), as_array(std::get<Operand>(b)), options);
}

Product dot(const Factor& a, const Factor& b, const ProductOptions& options) {
  if (auto product = sparse_product(a, b)) return *product;
  const Operand &left = std::get<Operand>(a), &right = std::get<Operand>(b);
  if (left.scalar() != nullptr || right.scalar() != nullptr) return multiply(left, right);
  return kl::dot(*left.array(), *right.array(), options);
}

Array einsum(const std::vector<Value>& operands, const EinsumOptions& options) {
  std::vector<Array> arrays;
  if (const auto* subscripts = operands.empty() ? nullptr : std::get_if<std::string>(operands.data())) {
    for (const Value& operand : std::span(operands).subspan(1)) arrays.push_back(array_of(operand, "einsum"));
    return kl::einsum(*subscripts, arrays, options);
  }
  std::vector<std::string> inputs;
  for (std::size_t index = 0; index + 1 < operands.size(); index += 2) {
    arrays.push_back(array_of(operands[index], "einsum"));
    inputs.push_back(subscripts_of(operands[index + 1]));
  }
  const std::string output = operands.size() % 2 == 1 ? "->" + subscripts_of(operands.back()) : "";
  return kl::einsum(join(inputs, ",") + output, arrays, options);
}

std::variant<Array, kl::linalg::Svd> linalg::svd(const Array& a, bool full_matrices, bool compute_uv) {
  if (!compute_uv) return kl::linalg::svdvals(a);
  return kl::linalg::svd(a, {full_matrices});
}

std::variant<Array, kl::linalg::Qr> linalg::qr(const Array& a, QrMode mode) {
  kl::linalg::Qr factors = kl::linalg::qr(a, {mode == QrMode::complete});
  if (mode == QrMode::r) return factors.r;
  return factors;
}

CsrArray sparse::load(const Array& data, const std::optional<Array>& indices,
                      const std::optional<Array>& indptr, const std::optional<Shape>& shape,
                      const ArrayOptions& options) {
  if (!indices && !indptr && !shape) return kl::sparse::load(data, options);
  if (!indices || !indptr || !shape)
    fail("sparse.load takes a dense array, or all of `data`, `indices`, `indptr` and `shape`");
  return kl::sparse::load(data, *indices, *indptr, *shape, options);
}

namespace methods {

Array reshape(const Array& a, const std::vector<Shape>& shape, const ReshapeOptions& options) {
  Shape extents;
  for (const Shape& part : shape) extents.insert(extents.end(), part.begin(), part.end());
  return kl::reshape(a, std::move(extents), options);
}

Array transpose(const Array& a, const std::vector<Axes>& axes) {
  if (axes.size() < 2) return kl::transpose(a, axes.empty() ? Axes() : axes[0]);
  std::vector<int> order;
  for (const Axes& axis : axes)
    std::ranges::copy(axis.list.value_or(std::vector<int>()), std::back_inserter(order));
  return kl::transpose(a, order);
}

// What is made of a number is a number, and of an array with no axes is such an array.

Array copy(const Array& a, Order order) { return is_number(a) ? computed(a.clone()) : kl::copy(a, order); }

Array astype(const Array& a, DType dtype, const AsTypeOptions& options) {
  const Array result = kl::astype(a, dtype, options);
  return is_number(a) ? computed(result) : result;
}

Array flatten(const Array& a, Order order) { return copied(ravel(a, order)); }

Array view(const Array& a, std::optional<DType> dtype) { return dtype ? view_as(a, *dtype) : a.slice(); }

void fill(const Array& a, const Operand& value) { a.assign(as_assigned(value, a.dtype())); }

void sort(const Array& a, const SortOptions& options) {
  if (!options.axis) fail("sort: sorting in place needs an axis");
  a.assign(kl::sort(a, options));
}

void partition(const Array& a, const Shape& kth, int axis) { a.assign(kl::partition(a, kth, axis)); }

Array compress(const Array& a, const Array& condition, std::optional<int> axis) {
  return kl::compress(condition, a, axis);
}

Array conj(const Array& a) { return conjugated(a); }

}  // namespace methods

}  // namespace kernlink::detail::forms
