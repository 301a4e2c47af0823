#pragma once

#include <cstring>

#include "ops/compose.hpp"
#include "ops/finance/methods.hpp"

// What the simulations share: how their kernels are launched, and how sums become estimates.
namespace kernlink::finance {

#include "ops/finance/tasks.kl"

/// A value and its error. Errors from independent causes add as the sides of a right triangle.
struct Estimate {
  double value = 0;
  double error = 0;

  void add_error(double more) { error = std::hypot(error, more); }
  /// Adds `factor` times an independent estimate.
  void add(const Estimate& other, double factor = 1) {
    value += factor * other.value;
    add_error(factor * other.error);
  }
  /// Adds one term of a closed form, and the rounding of its tails and logarithms.
  void add_exact(double term) { add({term, 1e-13 * term}); }
};

/// What sums.kl finds of one task. A term is a pair's result times its weight.
struct Sample {
  /// `sums` are those of the task's chunks, in the type `total`.
  Sample(std::span<const double> sums, std::int64_t pairs, DType total);

  double standard_error() const;
  /// The mean, with an error that also allows for rare terms of the size `rare_term`. A sample may have too
  /// few of those, or none, and its standard error then says nothing of them. Counting four more than it has
  /// keeps 99.4% of samples within three errors, however rare they are.
  Estimate estimate(double rare_term) const;
  /// The size of the terms that make most of the variance, and of their results before weighting.
  double large_term() const { return square > 0 ? cube / square : 0; }
  double large_result() const { return square > 0 ? square_by_result / square : 0; }
  /// About how many pairs have such terms.
  double large_count() const { return cube > 0 ? pairs * square / large_term() / large_term() : 0; }

  double pairs;
  /// The rounding of a sum, as a share of it.
  double rounding;
  /// The means of the terms, their squares, their sizes' cubes, and their squares times their results' sizes.
  double mean = 0, square = 0, cube = 0, square_by_result = 0;
};

/// One of the simulations' kernels, and the paths that it follows for each task.
struct Sampler {
  /// Fills the numbers of the task with that index, which start as zeros.
  using Writer = std::function<void(std::int64_t, std::span<double>)>;
  /// Takes what the kernel wrote for the task with that index.
  template <class Result>
  using Reader = std::function<void(std::int64_t, Result)>;

  /// Simulates `count` tasks of `width` numbers each. `write` is called from several threads.
  void sample(std::int64_t count, std::int64_t width, const Writer& write,
              const Reader<const Sample&>& read) const;
  /// The same, but `read` gets each pair's result and weight in turn. `pairs` is a multiple of 1024.
  void list_pairs(std::int64_t count, std::int64_t width, const Writer& write,
                  const Reader<std::span<const double>>& read) const;
  /// Launches `groups` groups, from the chunk `first` on, of those that each take one chunk of one task.
  void launch(std::span<const double> tasks, std::int64_t width, std::int64_t first, std::int64_t groups,
              const Array& out, bool each_pair = false) const;

  /// The pairs of one chunk. It depends on nothing else, so neither does a sum's rounding.
  std::int64_t span() const { return 1024 * std::clamp<std::int64_t>(pairs >> 23, 1, 1024); }
  std::int64_t chunks() const { return divided_up(pairs, span()); }

  const Job& job;
  std::string_view file;
  /// Lines of source that specialise the kernel.
  std::string definitions;
  /// The type that paths are followed in.
  DType type;
  std::int64_t pairs;
  std::uint64_t seed;
};

/// How many numbers a struct of doubles has.
template <class Fields>
inline constexpr std::int64_t width_of = sizeof(Fields) / sizeof(double);

/// Copies such a struct to the front of `numbers`, and gives the numbers after it.
template <class Fields>
std::span<double> put_fields(const Fields& fields, std::span<double> numbers) {
  std::memcpy(numbers.data(), &fields, sizeof fields);
  return numbers.subspan(width_of<Fields>);
}

/// One option's model, perhaps with terms moved for a greek, and what a simulation finds for it.
struct Valuation {
  /// The option's place in `Valuations::options`.
  std::size_t option;
  Model<double> model;
  Estimate estimate = {};
};

/// Options with the same paths and seed. A method makes its choices for each option's own model, and keeps
/// them in the option's other valuations, whose differences are then smooth.
struct Valuations {
  const Job& job;
  Options options;
  std::span<Valuation> all;

  Sampler sampler(std::string_view file, std::string definitions) const {
    return {job, file, std::move(definitions), job.type, divided_up(options[0]->paths, 2), options[0]->seed};
  }
  /// Each option has as many valuations, and the first of them is of its own model.
  const Valuation& own(std::size_t option) const { return all[option * (all.size() / options.size())]; }
};

/// European options, geometric averages, barriers and lookbacks.
void simulate_claims(const Valuations& valuations);
/// Arithmetic averages.
void simulate_averages(const Valuations& valuations);
/// Throws `detail::BadTerm` for an option whose value no paths can find.
void simulate_payoffs(const Valuations& valuations, const OwnPayoff& payoff);

}  // namespace kernlink::finance
