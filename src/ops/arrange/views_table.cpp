// The rows of the view functions. Their parameters have NumPy's names, since NumPy's own functions come here
// too.
#include "kernlink/detail/numpy_rules.hpp"
#include "kernlink/views.hpp"
#include "ops/table.hpp"

namespace kernlink::detail {
namespace {

Sections sections_of(const Arguments& given) {
  const auto* positions = std::get_if<Array>(&given["indices_or_sections"]);
  if (positions == nullptr || positions->ndim() == 0) return given.get<std::int64_t>("indices_or_sections");
  if (positions->ndim() > 1 || (!positions->dtype().is_integer() && positions->size() > 0))
    fail("{}: `indices_or_sections` must be a number of parts, or a row of integer positions", given.name());
  return positions->get<std::int64_t>();
}

template <std::vector<Array> (*function)(const Array&, const Sections&, int)>
Value run_split_along(const Arguments& given) {
  return function(given.get<Array>("ary"), sections_of(given), given.maybe<int>("axis").value_or(0));
}

template <std::vector<Array> (*function)(const Array&, const Sections&)>
Value run_split(const Arguments& given) {
  return function(given.get<Array>("ary"), sections_of(given));
}

/// One array gives one result, and several give several.
template <Array (*function)(const Array&)>
Value run_atleast(const Arguments& given) {
  auto arrays = given.get<std::vector<Array>>("arrays");
  for (Array& array : arrays) array = function(array);
  if (arrays.size() == 1) return arrays[0];
  return arrays;
}

Value run_moveaxis(const Arguments& given) {
  return moveaxis(given.get<Array>("a"), given.get<std::vector<int>>("source"),
                  given.get<std::vector<int>>("destination"));
}

Value run_rot90(const Arguments& given) {
  return rot90(given.get<Array>("m"), given.maybe<std::int64_t>("k").value_or(1),
               given.maybe<std::vector<int>>("axes").value_or(std::vector{0, 1}));
}

Value run_diagonal(const Arguments& given) {
  return diagonal(given.get<Array>("a"), {.offset = given.maybe<std::int64_t>("offset").value_or(0),
                                          .axis1 = given.maybe<int>("axis1").value_or(0),
                                          .axis2 = given.maybe<int>("axis2").value_or(1)});
}

Value run_sliding_window_view(const Arguments& given) {
  return sliding_window_view(given.get<Array>("x"), given.get<Shape>("window_shape"),
                             axes_of_call(given, "axis"));
}

Value run_unstack(const Arguments& given) {
  std::vector<Array> entries = unstack(given.get<Array>("x"), given.maybe<int>("axis").value_or(0));
  // As in NumPy, the entries of a row are copies.
  for (Array& entry : entries) entry = subscripted(entry, {});
  return entries;
}

}  // namespace

std::vector<Operation> view_operations() {
  using Given = const Arguments&;
  constexpr Formal a{"a", Takes::data}, m{"m", Takes::data}, x{"x", Takes::data}, ary{"ary", Takes::data};
  constexpr Formal each{"arrays", Takes::each_array}, sections{"indices_or_sections", Takes::operand};
  constexpr Formal axis{"axis", Takes::integer, "0"}, axes{"axis", Takes::integers, "None"};
  return {
      {"broadcast_to",
       {a, {"shape", Takes::integers}},
       "A view that repeats the elements, and so cannot be written.",
       [](Given given) -> Value { return broadcast_to(given.get<Array>("a"), given.get<Shape>("shape")); }},
      {"broadcast_arrays",
       {each},
       "A view of each array in the shape that they broadcast to.",
       [](Given given) -> Value { return broadcast_arrays(given.get<std::vector<Array>>("arrays")); },
       Gives::several},
      {"expand_dims",
       {a, {"axis", Takes::integers, "0"}},
       "A view with axes of one entry at these places of the result.",
       [](Given given) -> Value {
         return expand_dims(given.get<Array>("a"),
                            given.maybe<std::vector<int>>("axis").value_or(std::vector{0}));
       }},
      {"squeeze",
       {a, axes},
       "A view without these axes of one entry, or without all of them.",
       run_view<squeeze>},
      {"atleast_1d",
       {each},
       "A view of each array with at least one axis.",
       run_atleast<atleast_1d>,
       Gives::several},
      {"atleast_2d",
       {each},
       "A view of each array with at least two axes.",
       run_atleast<atleast_2d>,
       Gives::several},
      {"atleast_3d",
       {each},
       "A view of each array with at least three axes.",
       run_atleast<atleast_3d>,
       Gives::several},
      {"ravel",
       {a},
       "All the elements as one row: a view if they lie in that order with no gaps, and otherwise a copy.",
       run_unary<ravel>},
      {"matrix_transpose", {a}, "A view with the last two axes exchanged.", run_unary<matrix_transpose>},
      {"permute_dims",
       {a, {"axes", Takes::integers}},
       "The array API's name for `transpose`.",
       run_view<transpose>},
      {"swapaxes",
       {a, {"axis1", Takes::integer}, {"axis2", Takes::integer}},
       "A view with two axes exchanged.",
       [](Given given) -> Value {
         return swapaxes(given.get<Array>("a"), given.get<int>("axis1"), given.get<int>("axis2"));
       }},
      {"moveaxis",
       {a, {"source", Takes::integers}, {"destination", Takes::integers}},
       "A view with each axis of `source` at its place in `destination`.",
       run_moveaxis},
      {"rollaxis",
       {a, {"axis", Takes::integer}, {"start", Takes::integer, "0"}},
       "A view in which `axis` comes just before the axis that was at `start`.",
       [](Given given) -> Value {
         return rollaxis(given.get<Array>("a"), given.get<int>("axis"),
                         given.maybe<int>("start").value_or(0));
       }},
      {"fliplr",
       {m},
       "A view that runs backwards along the second axis.",
       [](Given given) -> Value { return fliplr(given.get<Array>("m")); }},
      {"flipud",
       {m},
       "A view that runs backwards along the first axis.",
       [](Given given) -> Value { return flipud(given.get<Array>("m")); }},
      {"rot90",
       {m, {"k", Takes::integer, "1"}, {"axes", Takes::integers, "(0, 1)"}},
       "A view turned by `k` quarter turns, from the first of `axes` towards the second.",
       run_rot90},
      {"diagonal",
       {a, {"offset", Takes::integer, "0"}, {"axis1", Takes::integer, "0"}, {"axis2", Takes::integer, "1"}},
       "A view of a diagonal of two axes, as its last axis.",
       run_diagonal},
      {"sliding_window_view",
       {x, {"window_shape", Takes::integers}, axes},
       "A view of every window of this shape, whose axes come last.",
       run_sliding_window_view},
      {"split",
       {ary, sections, axis},
       "Views of so many equal parts along an axis, or of the parts between these positions.",
       run_split_along<split>,
       Gives::list},
      {"array_split",
       {ary, sections, axis},
       "As `split`, but the parts may differ in length by one.",
       run_split_along<array_split>,
       Gives::list},
      {"vsplit", {ary, sections}, "`split` along the first axis.", run_split<vsplit>, Gives::list},
      {"hsplit",
       {ary, sections},
       "`split` along the second axis, or a row's only one.",
       run_split<hsplit>,
       Gives::list},
      {"dsplit", {ary, sections}, "`split` along the third axis.", run_split<dsplit>, Gives::list},
      {"unstack",
       {x, keyword("axis", Takes::integer, "0")},
       "A view of each entry along an axis, without that axis.",
       run_unstack,
       Gives::several},
  };
}

}  // namespace kernlink::detail
