#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "kernlink/create.hpp"

#pragma GCC visibility push(default)
namespace kernlink::random {

/// @python size, dtype, out @without endpoint
struct Options {
  /// By default the parameters' broadcast shape, to which they must otherwise stretch.
  std::optional<Shape> size = {};
  /// For floats, float32 or float64. For counts, any integer type.
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  /// For `integers`: whether `high` itself may come.
  bool endpoint = false;
};

/// @python size, replace, p, axis, shuffle
struct ChoiceOptions {
  std::optional<Shape> size = {};
  /// Whether an entry may be chosen again.
  bool replace = true;
  /// The probability of each entry.
  std::optional<Array> p = {};
  int axis = 0;
};

/// A stream of random numbers in which each is a function of the seed and its position, so that the arrays
/// are lazy, and fuse into expressions. Copies share the stream, and any thread may draw from it.
///
/// A parameter outside its range is an ArgumentError. Checking one that is an array waits for the device.
class Generator {
 public:
  explicit Generator(std::uint64_t seed, std::uint64_t position = 0)
      : seed_(seed), position_(std::make_shared<std::atomic<std::uint64_t>>(position)) {}

  /// @native
  std::uint64_t seed() const { return seed_; }
  /// How many numbers have been drawn.
  /// @native
  std::uint64_t position() const { return *position_; }
  /// Generators whose streams are independent of this one and of each other.
  /// @list
  std::vector<Generator> spawn(std::int64_t n_children) const;

  // These take one position for each element, and have the same bits on every device.

  /// Floats from 0 up to but not including 1.
  Array random(const Options& options = {}) const;
  /// Floats spread evenly from `low` up to but not including `high`, which must be finite.
  Array uniform(const Operand& low = 0.0, const Operand& high = 1.0, const Options& options = {}) const;
  /// Floats from the normal distribution with mean `loc` and deviation `scale`.
  Array normal(const Operand& loc = 0.0, const Operand& scale = 1.0, const Options& options = {}) const;
  /// Floats from the normal distribution with mean 0 and deviation 1.
  Array standard_normal(const Options& options = {}) const;
  /// Integers from `low` up to but not including `high`, or with one bound from 0 up to that.
  /// @python low, high, size, dtype, endpoint
  Array integers(const Operand& low, const Operand& high, const Options& options = {}) const;
  Array integers(const Operand& low, const Options& options = {}) const;

  // Samples and orders.

  /// Entries of an axis of `a`, or if that is an integer, of the integers below it.
  Array choice(const Array& a, const ChoiceOptions& options = {}) const;
  /// A copy with the entries of an axis in random order, or if `x` is an integer, the integers below it.
  Array permutation(const Array& x, int axis = 0) const;
  /// Puts the entries of an axis in random order, in place.
  /// @writes
  void shuffle(const Array& x, int axis = 0) const;
  /// A copy in which each line along an axis, or all the elements, has a random order of its own.
  /// @python x, *, axis, out
  Array permuted(const Array& x, std::optional<int> axis = {}) const;

  // Continuous distributions.

  /// The exponential distribution with mean `scale`.
  Array exponential(const Operand& scale = 1.0, const Options& options = {}) const;
  /// The exponential distribution with mean 1.
  Array standard_exponential(const Options& options = {}) const;
  /// The gamma distribution.
  Array gamma(const Operand& shape, const Operand& scale = 1.0, const Options& options = {}) const;
  /// The gamma distribution with a scale of 1.
  Array standard_gamma(const Operand& shape, const Options& options = {}) const;
  /// The beta distribution.
  Array beta(const Operand& a, const Operand& b, const Options& options = {}) const;
  /// The chi-square distribution with `df` degrees of freedom.
  Array chisquare(const Operand& df, const Options& options = {}) const;
  /// The noncentral chi-square distribution.
  Array noncentral_chisquare(const Operand& df, const Operand& nonc, const Options& options = {}) const;
  /// Fisher's F distribution.
  Array f(const Operand& dfnum, const Operand& dfden, const Options& options = {}) const;
  /// The noncentral F distribution.
  Array noncentral_f(const Operand& dfnum, const Operand& dfden, const Operand& nonc,
                     const Options& options = {}) const;
  /// Student's t distribution.
  Array standard_t(const Operand& df, const Options& options = {}) const;
  /// The Cauchy distribution about 0, with a scale of 1.
  Array standard_cauchy(const Options& options = {}) const;
  /// The exponential of a normal distribution.
  Array lognormal(const Operand& mean = 0.0, const Operand& sigma = 1.0, const Options& options = {}) const;
  /// The Laplace distribution.
  Array laplace(const Operand& loc = 0.0, const Operand& scale = 1.0, const Options& options = {}) const;
  /// The logistic distribution.
  Array logistic(const Operand& loc = 0.0, const Operand& scale = 1.0, const Options& options = {}) const;
  /// The Gumbel distribution of maxima.
  Array gumbel(const Operand& loc = 0.0, const Operand& scale = 1.0, const Options& options = {}) const;
  /// The Rayleigh distribution.
  Array rayleigh(const Operand& scale = 1.0, const Options& options = {}) const;
  /// The Weibull distribution with the shape `a`.
  Array weibull(const Operand& a, const Options& options = {}) const;
  /// The Lomax distribution, which is Pareto's less 1.
  Array pareto(const Operand& a, const Options& options = {}) const;
  /// Floats from 0 to 1, with a density that goes as the power `a - 1`.
  Array power(const Operand& a, const Options& options = {}) const;
  /// The triangular distribution.
  Array triangular(const Operand& left, const Operand& mode, const Operand& right,
                   const Options& options = {}) const;
  /// The inverse Gaussian distribution.
  Array wald(const Operand& mean, const Operand& scale, const Options& options = {}) const;
  /// Angles from -pi to pi, about `mu`, with the concentration `kappa`.
  Array vonmises(const Operand& mu, const Operand& kappa, const Options& options = {}) const;

  // Counts.

  /// The Poisson distribution with mean `lam`.
  Array poisson(const Operand& lam = 1.0, const Options& options = {}) const;
  /// The successes in `n` trials that each have the probability `p`.
  Array binomial(const Operand& n, const Operand& p, const Options& options = {}) const;
  /// The failures before `n` successes.
  Array negative_binomial(const Operand& n, const Operand& p, const Options& options = {}) const;
  /// The trials up to and including the first success.
  Array geometric(const Operand& p, const Options& options = {}) const;

  // Vectors, which are one more last axis.

  /// How `n` trials fall among outcomes that have the probabilities `pvals`. The last takes what is left
  /// of 1.
  Array multinomial(const Operand& n, const Array& pvals, const Options& options = {}) const;
  /// The Dirichlet distribution.
  Array dirichlet(const Array& alpha, const Options& options = {}) const;
  /// The normal distribution with a vector for its mean, and a positive semi-definite covariance.
  /// @python mean, cov, size, check_valid, tol, *, method
  Array multivariate_normal(const Array& mean, const Array& cov, const Options& options = {}) const;

 private:
  friend class Draw;

  std::uint64_t seed_;
  std::shared_ptr<std::atomic<std::uint64_t>> position_;
};

/// A generator whose stream is the same on every device. With no seed, the system gives one.
/// @native
Generator default_rng(std::optional<std::uint64_t> seed = {});

}  // namespace kernlink::random
#pragma GCC visibility pop
