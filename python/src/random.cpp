#include "operations.hpp"

namespace binding {

void bind_random(nb::module_& module) {
  using kl::random::Generator;
  nb::class_<Generator> type(
      module, "Generator",
      "A stream of random numbers in which each is a function of the seed and its position.\n\n"
      "Its arrays are lazy, fuse into expressions, and have the same bits on every device.");
  type.def(nb::init<std::uint64_t, std::uint64_t>(), "seed"_a, "position"_a = 0,
           "A stream that has given `position` numbers already.")
      .def(
          "__init__",
          [](Generator* self, nb::handle source) {
            new (self) Generator(nb::cast<std::uint64_t>(python("_random_state", "seed_of")(source)));
          },
          "bit_generator"_a, "A stream that is seeded from one of NumPy's bit generators.")
      .def_prop_ro("seed", &Generator::seed, "The seed, which the system gave if the caller did not.")
      .def_prop_ro("position", &Generator::position, "How many numbers have been drawn.")
      .def("__repr__",
           [](const Generator& self) {
             return fmt::format("Generator(seed={}, position={})", self.seed(), self.position());
           })
      .def(
          "__reduce__",
          [](const Generator& self) {
            return nb::make_tuple(nb::type<Generator>(), nb::make_tuple(self.seed(), self.position()));
          },
          nb::sig("def __reduce__(self) -> tuple[typing.Any, ...]"));
  bind_operations(type, "random.Generator.");
  module.def("_default_rng", kl::random::default_rng, nb::arg().none());
}

}  // namespace binding
