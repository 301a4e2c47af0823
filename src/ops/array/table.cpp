#include "ops/table.hpp"

#include "kernlink/create.hpp"
#include "kernlink/functions.hpp"

namespace kernlink::detail {
namespace {

template <class Options = ArrayOptions>
Options making(const Arguments& given) {
  const auto precision = given.choice("precision", {"single", "double"});
  return {.dtype = dtype_of_call(given),
          .device = given.maybe<std::string>("device"),
          .precision = !precision        ? Precision::automatic
                       : *precision == 0 ? Precision::single
                                         : Precision::double_};
}

Value run_full(const Arguments& given) {
  ArrayOptions options = making(given);
  const auto* typed = std::get_if<Array>(&given["fill_value"]);
  if (!options.dtype && typed != nullptr) options.dtype = typed->dtype();
  return full(given.get<Shape>("shape"), given.get<Scalar>("fill_value"), options);
}

Value run_arange(const Arguments& given) {
  const Scalar first = given.get<Scalar>("start");
  const auto stop = given.maybe<Scalar>("stop");
  return arange(stop ? first : 0, stop.value_or(first), given.maybe<Scalar>("step").value_or(1),
                making(given));
}

Value run_linspace(const Arguments& given) {
  auto options = making<LinspaceOptions>(given);
  options.endpoint = given.maybe<bool>("endpoint").value_or(true);
  return linspace(given.get<double>("start"), given.get<double>("stop"),
                  given.maybe<std::int64_t>("num").value_or(50), options);
}

Value run_eye(const Arguments& given) {
  auto options = making<EyeOptions>(given);
  options.columns = given.maybe<std::int64_t>("columns");
  options.k = given.maybe<std::int64_t>("k").value_or(0);
  return eye(given.get<std::int64_t>("rows"), options);
}

Value run_clip(const Arguments& given) {
  const auto x = given.get<Array>("a");
  const auto low = given.maybe<Operand>("min"), high = given.maybe<Operand>("max");
  // The value stands in for a missing lower bound. An integer's own limit takes a lower one that is past its
  // range.
  if (high || !low) return clip(x, low.value_or(x), high.value_or(x));
  const bool whole =
      low->scalar() != nullptr && low->scalar()->dtype().is_integer() && x.dtype().is_integer();
  return whole ? clip(x, *low, UINT64_MAX) : maximum(x, *low);
}

}  // namespace

std::vector<Operation> array_operations() {
  constexpr Formal a{"a", Takes::data}, shape{"shape", Takes::integers}, dtype{"dtype", Takes::type, "None"};
  constexpr Formal device = keyword("device", Takes::device),
                   precision = keyword("precision", Takes::precision);
  constexpr Formal start{"start", Takes::number};
  using Given = const Arguments&;
  return {
      {"zeros",
       {shape, dtype, device, precision},
       "An array of zeros, which takes no memory until it is needed.",
       [](Given given) -> Value { return zeros(given.get<Shape>("shape"), making(given)); },
       Gives::new_array},
      {"ones",
       {shape, dtype, device, precision},
       "An array of ones, which takes no memory until it is needed.",
       [](Given given) -> Value { return ones(given.get<Shape>("shape"), making(given)); },
       Gives::new_array},
      {"full",
       {shape, {"fill_value", Takes::number}, dtype, device, precision},
       "An array of one value, which takes no memory until it is needed.",
       run_full,
       Gives::new_array},
      {"arange",
       {start, {"stop", Takes::number, "None"}, {"step", Takes::number, "1"}, dtype, device, precision},
       "Evenly spaced values from `start` up to but not including `stop`, or from 0 up to `start`.",
       run_arange,
       Gives::new_array},
      {"linspace",
       {start,
        {"stop", Takes::number},
        {"num", Takes::number, "50"},
        keyword("endpoint", Takes::flag, "True"),
        keyword("dtype", Takes::type),
        device,
        precision},
       "`num` evenly spaced values from `start` to `stop`.",
       run_linspace,
       Gives::new_array},
      {"eye",
       {{"rows", Takes::number},
        {"columns", Takes::number, "None"},
        {"k", Takes::number, "0"},
        dtype,
        device,
        precision},
       "A matrix with ones on diagonal `k`, and zeros elsewhere.",
       run_eye,
       Gives::new_array},
      {"as_image",
       {{"data", Takes::data}, {"range", Takes::number, "None"}},
       "A view that is a picture, and so is rescaled to meet other pictures and a format's depth. `range` is "
       "the "
       "value of white: by default 1, or an integer type's maximum.",
       [](Given given) -> Value {
         return as_image(given.get<Array>("data"), {given.maybe<double>("range")});
       },
       Gives::new_array},
      {"astype",
       {a, {"dtype", Takes::type}},
       "A plain array of another type. Integers wrap; floats that become integers saturate.",
       [](Given given) -> Value { return given.get<Array>("a").astype(given.get<std::string>("dtype")); }},
      {"clip",
       {a, {"min", Takes::operand, "None"}, {"max", Takes::operand, "None"}},
       "a, held between the bounds that are given.",
       run_clip},
      {"transpose",
       {a, {"axes", Takes::integers, "None"}},
       "A view with its axes in the order given, or reversed.",
       run_view<transpose>},
      {"flip",
       {a, {"axis", Takes::integers, "None"}},
       "A view that runs backwards along the axes given, or along all.",
       run_view<flip>},
      {"reshape",
       {a, shape},
       "A view where the strides allow one, otherwise a copy. One extent may be -1.",
       [](Given given) -> Value { return given.get<Array>("a").reshape(given.get<Shape>("shape")); }},
  };
}

}  // namespace kernlink::detail
