#pragma once

#include <functional>
#include <map>

#include "base/host_memory.hpp"
#include "base/thread_pool.hpp"
#include "kernels/shared_structs.hpp"
#include "ops/builtin.hpp"
#include "ops/finance/model.hpp"

// The methods. Each takes options of one route, and sets the results that `outputs` names.
namespace kernlink::finance {

/// The kernels' floating type, in the structs that the host shares with them. `Job::table` converts it.
using Real = double;

struct Job {
  Context& context;
  std::string_view name;
  std::vector<Output> outputs;
  /// That of the results and of simulations. The other methods work in the device's widest.
  DType type;

  DType widest() const { return supported_type(float64, &context); }
  /// How many things of `bytes` each to send to the device at a time, and at `most`.
  std::int64_t at_a_time(std::int64_t bytes, std::int64_t most) const;
  /// `values` on the device, or without `upload` still on its host side.
  Array table(std::span<const double> values, DType as, bool upload = true) const;
};

/// The host's work for each option is spread over its cores.
template <class Work>
void for_each_index(std::size_t count, const Work& work) {
  parallel_spans(static_cast<std::int64_t>(count), 512, [&](std::int64_t begin, std::int64_t end) {
    for (; begin < end; ++begin) work(begin);
  });
}

/// The addresses of `items` by their keys. One core that read them all would wait on the others' caches.
template <class Item, class KeyOf>
auto grouped(std::span<Item> items, const KeyOf& key_of) {
  using Key = std::invoke_result_t<KeyOf, const Item&>;
  std::vector<Key> keys(items.size());
  for_each_index(items.size(), [&](std::int64_t at) { keys[at] = key_of(items[at]); });
  std::map<Key, std::vector<Item*>> groups;
  std::vector<Item*>* group = nullptr;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (at == 0 || keys[at] != keys[at - 1]) group = &groups[keys[at]];
    group->push_back(&items[at]);
  }
  return groups;
}

using Options = std::span<Option* const>;

/// Options of any routes.
void price_all(const Job& job, std::span<Option> options);

void price_by_formula(const Job& job, Options options);
void price_with_certainty(const Job& job, Options options);
void price_by_tree(const Job& job, Options options);

/// A user's payoff.
struct OwnPayoff {
  /// The macros of payoff.kl, in the job's type and in the device's widest.
  std::string definitions, widest_definitions;
  /// Whether any formula reads the path.
  bool is_random;
  std::int64_t variable_count;
  /// An element's variable with that index. The first is `start`.
  std::function<double(std::int64_t element, std::int64_t index)> variable;
};
void price_by_monte_carlo(const Job& job, Options options, const OwnPayoff* own = nullptr);
/// Of shape (options, steps + 1, paths rounded up to even). They have the same steps, paths and seed.
Array simulated_paths(const Job& job, Options options);

/// European options whose terms stay on the device. Each is a number, or has `shape`. The results count only
/// if `irregular` stays 0, which says that every option is an ordinary one.
std::vector<Array> price_ordinary(const Job& job, const Model<std::variant<double, Array>>& terms,
                                  const Shape& shape, const Array& irregular);

/// An option's model with one term moved, and what a numerical method finds for it.
struct Scenario {
  const Option* option;
  Model<double> model;
  bool needs_slopes;
  Jet jet{};
  double error = 0;
};
/// Gives an option's step along each `Axis`.
using Bumps = std::function<std::array<double, 4>(const Option&)>;
/// Greeks by differences. Each option has as many scenarios, and the first of them is its own model.
void price_by_bumps(const Job& job, Options options, const Bumps& bumps,
                    const std::function<void(std::span<Scenario>)>& method);
/// The polynomial through `values` at `places`, at `place`. It overwrites the values.
Jet jet_through(std::span<const double> places, std::span<double> values, double place);

}  // namespace kernlink::finance
