#include "ops/table.hpp"

namespace kernlink::detail {
namespace {

using random::Generator;

random::Options drawing(const Arguments& given) {
  return {given.maybe<Shape>("size"), dtype_of_call(given), given.maybe<std::string>("device"),
          given.maybe<bool>("endpoint").value_or(false)};
}

Value run_integers(const Arguments& given) {
  const auto first = given.get<Scalar>("low");
  const auto high = given.maybe<Scalar>("high");
  return given.get<Generator>("self").integers(high ? first : 0, high.value_or(first), drawing(given));
}

Value run_uniform(const Arguments& given) {
  return given.get<Generator>("self").uniform(given.maybe<Operand>("low").value_or(0),
                                              given.maybe<Operand>("high").value_or(1), drawing(given));
}

Value run_normal(const Arguments& given) {
  return given.get<Generator>("self").normal(given.maybe<Operand>("loc").value_or(0),
                                             given.maybe<Operand>("scale").value_or(1), drawing(given));
}

}  // namespace

std::vector<Operation> random_operations() {
  using Given = const Arguments&;
  constexpr Formal self{"self", Takes::generator}, size{"size", Takes::integers, "None"},
      dtype{"dtype", Takes::type, "None"}, device = keyword("device", Takes::device);
  return {
      {"random.default_rng",
       {{"seed", Takes::integer, "None"}},
       "A generator whose stream is the same on every device. With no seed, the system gives one.",
       [](Given given) -> Value { return random::default_rng(given.maybe<std::uint64_t>("seed")); },
       Gives::generator},
      {"random.Generator.random",
       {self, size, dtype, device},
       "Floats from 0 up to but not including 1.",
       [](Given given) -> Value { return given.get<Generator>("self").random(drawing(given)); },
       Gives::new_array},
      {"random.Generator.uniform",
       {self, {"low", Takes::operand, "0"}, {"high", Takes::operand, "1"}, size, dtype, device},
       "Floats spread evenly from `low` up to but not including `high`.",
       run_uniform,
       Gives::new_array},
      {"random.Generator.normal",
       {self, {"loc", Takes::operand, "0"}, {"scale", Takes::operand, "1"}, size, dtype, device},
       "Floats from the normal distribution with mean `loc` and deviation `scale`.",
       run_normal,
       Gives::new_array},
      {"random.Generator.standard_normal",
       {self, size, dtype, device},
       "Floats from the normal distribution with mean 0 and deviation 1.",
       run_normal,
       Gives::new_array},
      {"random.Generator.integers",
       {self,
        {"low", Takes::number},
        {"high", Takes::number, "None"},
        size,
        dtype,
        {"endpoint", Takes::flag, "False"},
        device},
       "Integers from `low` up to but not including `high`, or from 0 up to `low`.",
       run_integers,
       Gives::new_array},
  };
}

}  // namespace kernlink::detail
