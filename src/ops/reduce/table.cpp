#include "ops/table.hpp"

#include "kernlink/statistics.hpp"

namespace kernlink::detail {
namespace {

template <class Options = ReduceOptions>
Options reducing(const Arguments& given) {
  const auto axes = given.maybe<std::vector<int>>("axis");
  return {axes ? Axes(*axes) : Axes(), given.maybe<bool>("keepdims").value_or(false)};
}

template <Array (*function)(const Array&, const ReduceOptions&)>
Value run_reduction(const Arguments& given) {
  return function(given.get<Array>("a"), reducing(given));
}

template <Array (*function)(const Array&, const SumOptions&)>
Value run_total(const Arguments& given) {
  auto options = reducing<SumOptions>(given);
  options.dtype = dtype_of_call(given);
  return function(given.get<Array>("a"), options);
}

template <Array (*function)(const Array&, const VarianceOptions&)>
Value run_spread(const Arguments& given) {
  auto options = reducing<VarianceOptions>(given);
  options.ddof = given.maybe<double>("correction").value_or(given.maybe<double>("ddof").value_or(0));
  return function(given.get<Array>("a"), options);
}

template <Array (*function)(const Array&, const ScanOptions&)>
Value run_scan(const Arguments& given) {
  return function(given.get<Array>("a"), {given.maybe<int>("axis"), dtype_of_call(given)});
}

template <Array (*function)(std::string_view, const Operand&, const Array&, const FoldOptions&)>
Value run_fold(const Arguments& given) {
  return function(given.get<std::string>("formula"), given.get<Operand>("initial"), given.get<Array>("x"),
                  {given.maybe<int>("axis")});
}

Value run_bincount(const Arguments& given) {
  return bincount(given.get<Array>("a"),
                  {given.maybe<Array>("weights"), given.maybe<std::int64_t>("minlength").value_or(0)});
}

Value run_histogram(const Arguments& given) {
  HistogramOptions options{.bins = given.maybe<Operand>("bins").value_or(10),
                           .weights = given.maybe<Array>("weights"),
                           .density = given.maybe<bool>("density").value_or(false)};
  if (const auto range = given.maybe<std::vector<double>>("range")) {
    if (range->size() != 2) fail("histogram: `range` is two numbers, not {}", range->size());
    options.range = {range->front(), range->back()};
  }
  const auto [counts, edges] = histogram(given.get<Array>("a"), options);
  return std::vector{counts, edges};
}

Value run_quantile(const Arguments& given) {
  auto options = reducing<QuantileOptions>(given);
  options.method = static_cast<QuantileMethod>(
      given.choice("method", {"linear", "lower", "higher", "nearest", "midpoint"}).value_or(0));
  return quantile(given.get<Array>("a"), given.get<Operand>("q"), options);
}

}  // namespace

std::vector<Operation> reduce_operations() {
  constexpr Formal a{"a", Takes::data}, axes{"axis", Takes::integers, "None"},
      axis{"axis", Takes::integer, "None"}, dtype{"dtype", Takes::type, "None"},
      keepdims = keyword("keepdims", Takes::flag, "False"), weights{"weights", Takes::data, "None"};
  const std::vector<Formal> plain{a, axes, keepdims}, typed{a, axes, dtype, keepdims};
  const std::vector<Formal> spread{a, axes, keyword("ddof", Takes::number, "0"),
                                   keyword("correction", Takes::number), keepdims};
  const std::vector<Formal> folding{
      {"formula", Takes::text}, {"initial", Takes::operand}, {"x", Takes::data}, axis};
  return {
      {"sum", typed, "The sum over the axes given, or all. Integers and bool are summed in 64 bits.",
       run_total<sum>},
      {"prod", typed, "The product over the axes given, or all.", run_total<prod>},
      {"mean", typed, "The mean over the axes given, or all.", run_total<mean>},
      {"min", plain, "The least element over the axes given, or all. It is NaN if any is.",
       run_reduction<min>},
      {"max", plain, "The greatest element over the axes given, or all. It is NaN if any is.",
       run_reduction<max>},
      {"argmin", plain, "The row-major position of the first least element, or of the first NaN.",
       run_reduction<argmin>},
      {"argmax", plain, "The row-major position of the first greatest element, or of the first NaN.",
       run_reduction<argmax>},
      {"any", plain, "Whether any element is not zero.", run_reduction<any>},
      {"all", plain, "Whether no element is zero.", run_reduction<all>},
      {"var", spread, "The variance, divided by the count less `ddof`, which is also called `correction`.",
       run_spread<var>},
      {"std", spread, "The root of `var`.", run_spread<std>},
      {"cumsum",
       {a, axis, dtype},
       "The running sum along an axis, or over all as one row.",
       run_scan<cumsum>},
      {"cumprod",
       {a, axis, dtype},
       "The running product along an axis, or over all as one row.",
       run_scan<cumprod>},
      {"fold", folding,
       "Combines `initial` and the elements in order, by an associative formula in a and b such as 'max(a, "
       "b)'.",
       run_fold<fold>},
      {"fold_list", folding, "The `fold` of what comes before each element, so the first is `initial`.",
       run_fold<fold_list>},
      {"bincount",
       {a, weights, {"minlength", Takes::integer, "0"}},
       "How often each of 0, 1, 2... occurs, or the sum of its weights.",
       run_bincount},
      {.name = "histogram",
       .formals = {a,
                   {"bins", Takes::operand, "10"},
                   {"range", Takes::numbers, "None"},
                   {"density", Takes::flag, "False"},
                   weights},
       .description = "The counts and the edges of so many equal bins, or of bins with the edges given.",
       .run = run_histogram,
       .gives = Gives::several,
       .fields = {"counts", "edges"}},
      {"quantile",
       {a, {"q", Takes::operand}, axes, keyword("method", Takes::text, "'linear'"), keepdims},
       "The values that shares `q` of the elements lie below. `method` may be 'lower', 'higher', 'nearest' "
       "or 'midpoint'.",
       run_quantile},
      {"median", plain, "The middle element, or the mean of the middle two.", run_reduction<median>},
  };
}

}  // namespace kernlink::detail
