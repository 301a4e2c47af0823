#include <algorithm>

#include "ops/finance/methods.hpp"

namespace kernlink::finance {

Jet jet_through(std::span<const double> places, std::span<double> values, double place) {
  const auto count = static_cast<int>(values.size());
  for (int order = 1; order < count; ++order) {
    for (int at = count - 1; at >= order; --at)
      values[at] = (values[at] - values[at - 1]) / (places[at] - places[at - order]);
  }
  Jet jet{};
  for (int at = count - 1; at >= 0; --at) {
    const double distance = place - places[at];
    for (int order = 3; order > 0; --order) jet[order] = jet[order] * distance + order * jet[order - 1];
    jet[0] = jet[0] * distance + values[at];
  }
  return jet;
}

void price_by_bumps(const Job& job, Options options, const Bumps& bumps,
                    const std::function<void(std::span<Scenario>)>& method) {
  // The most derivatives in the spot that each axis needs, or -1.
  std::array orders{0, -1, -1, -1};
  for (const Output& output : job.outputs) orders[output.axis] = std::max(orders[output.axis], output.order);
  orders[in_nothing] = std::max(orders[in_nothing], orders[in_time]);
  // Time is only moved back, so that no date passes.
  constexpr std::array<std::array<double, 2>, 4> moves{{{}, {-1, 1}, {-1, 1}, {-2, -1}}};
  constexpr std::array<std::array<double, 3>, 4> weights{
      {{}, {-0.5, 0.5, 0}, {-0.5, 0.5, 0}, {0.5, -2, 1.5}}};

  const std::size_t each = 2 * (4 - std::ranges::count(orders, -1)) - 1;
  const Scratch<Scenario> scenarios(options.size() * each);
  for_each_index(options.size(), [&](std::int64_t at) {
    const Option* option = options[at];
    Scenario* next = &scenarios[at * each];
    *next++ = {option, option->model, orders[in_nothing] > 0};
    for (const Axis axis : {in_volatility, in_rate, in_time}) {
      for (int side = 0; side < 2 && orders[axis] >= 0; ++side) {
        const double by = moves[axis][side] * bumps(*option)[axis];
        *next++ = {option, option->model.moved(axis, by, option->contract == Contract::geometric),
                   orders[axis] > 0};
      }
    }
  });
  method(scenarios);

  for_each_index(options.size(), [&](std::int64_t at) {
    Option* option = options[at];
    const Scenario* next = &scenarios[at * each];
    const Scenario& base = *next++;
    const double scale = option->model.scale;
    option->error = scale * base.error;
    for (int order = 0; order < 4; ++order) option->jets[in_nothing][order] = scale * base.jet[order];
    for (const Axis axis : {in_volatility, in_rate, in_time}) {
      if (orders[axis] < 0) continue;
      for (int order = 0; order <= orders[axis]; ++order) {
        const double change = weights[axis][0] * next[0].jet[order] + weights[axis][1] * next[1].jet[order] +
                              weights[axis][2] * base.jet[order];
        option->jets[axis][order] = scale * change / bumps(*option)[axis];
      }
      next += 2;
    }
  });
}

}  // namespace kernlink::finance
