// Random choices and orders.
#include <bit>

#include "ops/arrange/selection.hpp"
#include "ops/arrange/sets.hpp"
#include "ops/arrange/sort.hpp"
#include "ops/random/draw.hpp"

namespace kernlink::random {
namespace {

/// The integers below `count`, in random order.
Array random_order(const Generator& generator, std::int64_t count, const std::optional<Device>& device) {
  if (count < 2) return arange(count, {.device = device});
  // With so many spare bits, one key in a million has an equal, which keeps its order.
  const int bits = std::min(static_cast<int>(rounded_up(std::bit_width<std::uint64_t>(count) + 20, 8)), 62);
  const std::int64_t limit = std::int64_t{1} << bits;
  return order_of(generator.integers(limit, {Shape{count}, {}, device}), limit, "permutation").astype(int64);
}

/// How many entries there are to choose from. An integer stands for those below it.
std::int64_t population_of(const Array& array, int axis, std::string_view name) {
  if (array.ndim() > 0) return array.shape()[resolve_axis(axis, array.shape(), name)];
  if (!array.dtype().is_integer())
    fail("{} takes an integer or an array, not one {}", name, array.dtype().name());
  return std::max<std::int64_t>(array.item<std::int64_t>(), 0);
}

/// `count` different integers below `population`, in random order.
Array distinct_below(const Generator& generator, std::int64_t population, std::int64_t count,
                     const std::optional<Device>& device) {
  if (count > population / 4) return copied(random_order(generator, population, device)({0, count}));
  // Few of many seldom repeat, so the first that differ are taken from a few more.
  Array chosen = zeros({0}, {int64, device});
  while (chosen.size() < count) {
    const Array drawn =
        concat({chosen, generator.integers(population, {Shape{count + count / 6 + 16}, {}, device})});
    const Array is_first = zeros(drawn.shape(), beside(drawn, bool_));
    along_axis(is_first, distinct_entries(drawn, {}, {.positions = true}).indices, 0, "choice").write(true);
    chosen = drawn(is_first);
  }
  return copied(chosen({0, count}));
}

Array weighted_choice(const Generator& generator, const Array& p, std::int64_t count, bool replace) {
  const Draw draw(generator, {Shape{replace ? count : p.size()}, {}, beside(p, bool_).device}, {}, "choice");
  const Array chances = draw.parameter(p, "p", not_negative), running = cumsum(chances);
  if (const auto total = running(-1).item<double>();
      std::abs(total - 1) > std::sqrt(epsilon_of(as_inexact(p).dtype())))
    fail("choice: the probabilities sum to {}, not 1", total);
  if (replace) return searchsorted(running / running(-1), draw.unit(), {Side::right});
  if (count_nonzero(chances).item<std::int64_t>() < count)
    fail("choice: fewer than {} of the probabilities are above 0", count);
  // Each entry rings after an exponential time, at the rate of its chance.
  return copied(argsort(draw.exponential() / chances)({0, count}));
}

}  // namespace

Array Generator::choice(const Array& a, const ChoiceOptions& options) const {
  const std::int64_t population = population_of(a, options.axis, "choice");
  const Shape shape = options.size.value_or(Shape());
  const std::int64_t count = checked_size(shape, int64);
  if (count > 0 && (population == 0 || (!options.replace && count > population)))
    fail("choice: {} entries cannot be chosen from {}{}", count, population,
         options.replace ? "" : " without replacing them");
  if (options.p && options.p->shape() != Shape{population})
    fail("choice: `p` has shape {}, but there are {} entries", shape_text(options.p->shape()), population);
  const std::optional<Device> device = beside(a, bool_).device;
  Array chosen;
  if (count == 0) {
    chosen = zeros({0}, {int64, device});
  } else if (options.p) {
    chosen = weighted_choice(*this, *options.p, count, options.replace);
  } else {
    chosen = options.replace ? integers(population, {shape, {}, device})
                             : distinct_below(*this, population, count, device);
  }
  return a.ndim() == 0 ? chosen.reshape(shape)
                       : take(a, chosen.reshape(shape), {options.axis, IndexMode::clip});
}

Array Generator::permutation(const Array& x, int axis) const {
  const Array order = random_order(*this, population_of(x, axis, "permutation"), beside(x, bool_).device);
  return x.ndim() == 0 ? order : take(x, order, {axis, IndexMode::clip});
}

void Generator::shuffle(const Array& x, int axis) const {
  x.assign(permutation(x, resolve_axis(axis, x.shape(), "shuffle")));
}

Array Generator::permuted(const Array& x, std::optional<int> axis) const {
  if (!axis) return permutation(flat(x)).reshape(x.shape());
  const Array keys = integers(INT64_MAX, {x.shape(), {}, beside(x, bool_).device});
  return take_along_axis(x, argsort(keys, {axis}), {axis});
}

}  // namespace kernlink::random
