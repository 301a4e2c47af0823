#include "ops/table.hpp"

#include "base/convert.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"

namespace kernlink::detail {
namespace {

/// Where the default is an axis, None takes the array as one row.
Array flat_if_asked(const Arguments& given, const Array& array) {
  return given.is_none("axis") ? array.reshape({array.size()}) : array;
}

Value run_concat(const Arguments& given) {
  auto arrays = given.get<std::vector<Array>>("arrays");
  for (Array& array : arrays) array = flat_if_asked(given, array);
  return concat(arrays, {given.maybe<int>("axis").value_or(0)});
}

Value run_take_along_axis(const Arguments& given) {
  return take_along_axis(flat_if_asked(given, given.get<Array>("a")), given.get<Array>("indices"),
                         {given.maybe<int>("axis")});
}

/// NumPy's ways to give a number for each end of each axis: one for all, a pair, or a pair for each axis.
std::vector<std::pair<Scalar, Scalar>> pairs_for_axes(const Arguments& given, std::string_view name,
                                                      int rank) {
  if (const auto* number = std::get_if<Scalar>(&given[name])) return {{*number, *number}};
  const auto table = given.get<Array>(name);
  if (!stretches(table.shape(), {rank, 2})) {
    fail("pad: `{}` must be a number, a pair, or a pair for each of {} axes, but it has shape {}", name, rank,
         shape_text(table.shape()));
  }
  const HostArray values = table.get();
  const auto at = [&](std::int64_t row, std::int64_t column) {
    const std::int64_t columns = table.ndim() > 0 ? table.shape().back() : 1;
    const std::int64_t index = (row * columns + column % columns) % table.size();
    return decode(static_cast<const std::byte*>(values.data()) + index * table.dtype().size(), table.dtype());
  };
  std::vector<std::pair<Scalar, Scalar>> pairs;
  pairs.reserve(rank);
  for (int axis = 0; axis < rank; ++axis) pairs.emplace_back(at(axis, 0), at(axis, 1));
  return pairs;
}

Value run_pad(const Arguments& given) {
  const auto array = given.get<Array>("array");
  std::vector<PadWidth> widths;
  for (const auto& [before, after] : pairs_for_axes(given, "pad_width", array.ndim())) {
    PadWidth& width = widths.emplace_back(0);
    if (!before.dtype().is_integer() || !encode(before, int64, &width.before) ||
        !encode(after, int64, &width.after))
      fail("pad: `pad_width` must hold integers, not {}", scalar_text(before));
  }
  PadOptions options;
  options.mode = static_cast<PadMode>(
      given.choice("mode", {"constant", "edge", "wrap", "reflect", "symmetric"}).value_or(0));
  if (given.has("constant_values")) {
    if (options.mode != PadMode::constant) fail("pad: `constant_values` goes only with the mode 'constant'");
    options.values.clear();
    for (const auto& [before, after] : pairs_for_axes(given, "constant_values", array.ndim()))
      options.values.push_back({before, after});
  }
  return pad(array, std::move(widths), options);
}

template <Array (*function)(const Array&, const SortOptions&)>
Value run_sort(const Arguments& given) {
  if (const auto kind = given.maybe<std::string>("kind"))
    choice_of(*kind, {"stable", "quicksort", "mergesort", "heapsort"},
              fmt::format("{}: `kind`", given.name()));
  return function(flat_if_asked(given, given.get<Array>("a")),
                  {given.maybe<int>("axis").value_or(-1), given.maybe<bool>("descending").value_or(false)});
}

}  // namespace

std::vector<Operation> arrange_operations() {
  using Given = const Arguments&;
  constexpr Formal a{"a", Takes::data}, arrays{"arrays", Takes::arrays}, indices{"indices", Takes::data},
      first{"axis", Takes::integer, "0"}, last{"axis", Takes::integer, "-1"},
      axes{"axis", Takes::integers, "None"};
  const std::vector<Formal> sorting{a, last, keyword("descending", Takes::flag, "False"),
                                    keyword("stable", Takes::flag, "True"), keyword("kind", Takes::text)};
  return {
      {"concat", {arrays, first}, "Joins arrays along an axis that they have.", run_concat},
      {"concatenate", {arrays, first}, "NumPy's name for `concat`.", run_concat},
      {"stack",
       {arrays, first},
       "Joins arrays of one shape along a new axis.",
       [](Given given) -> Value {
         return stack(given.get<std::vector<Array>>("arrays"), {given.maybe<int>("axis").value_or(0)});
       }},
      {"roll",
       {a, {"shift", Takes::integers}, axes},
       "A copy moved along each axis by its shift, or as one row, wrapping round.",
       [](Given given) -> Value {
         return roll(given.get<Array>("a"), given.get<Shape>("shift"), axes_of_call(given, "axis"));
       }},
      {"pad",
       {{"array", Takes::data},
        {"pad_width", Takes::numbers},
        {"mode", Takes::text, "'constant'"},
        keyword("constant_values", Takes::numbers)},
       "A copy with entries added at the ends of its axes: a 'constant', or by 'edge', 'wrap', 'reflect' or "
       "'symmetric'.",
       run_pad},
      {"take",
       {a, indices, {"axis", Takes::integer, "None"}},
       "The entries at `indices` along an axis, or of all as one row.",
       [](Given given) -> Value {
         return take(given.get<Array>("a"), given.get<Array>("indices"), {given.maybe<int>("axis")});
       }},
      {"take_along_axis",
       {a, indices, last},
       "The elements that `indices`, such as `argsort` gives, name along an axis.",
       run_take_along_axis},
      {.name = "nonzero",
       .formals = {a},
       .description = "For each axis, the positions of the elements that are not zero.",
       .run = [](Given given) -> Value { return nonzero(given.get<Array>("a")); },
       .gives = Gives::several},
      {"sort", sorting,
       "A sorted copy. It is always stable, and NaN comes last. Vectors go by each component in turn.",
       run_sort<sort>},
      {"argsort", sorting, "The positions that `sort` takes its elements from.", run_sort<argsort>},
  };
}

}  // namespace kernlink::detail
