#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "kernlink/create.hpp"

#pragma GCC visibility push(default)
namespace kernlink::random {

struct Options {
  /// By default the parameters' broadcast shape, to which they must otherwise stretch.
  std::optional<Shape> size = {};
  /// float32 or float64, and by default `real`. For `integers` it is any integer type, and by default int64.
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  /// For `integers`: whether `high` itself may come.
  bool endpoint = false;
};

/// A stream of random numbers in which each is a function of the seed and its position, so that the arrays
/// are lazy, fuse into expressions, and have the same bits on every device. Each element of a call takes one
/// position. Copies share the stream, and any thread may draw from it.
class Generator {
 public:
  explicit Generator(std::uint64_t seed, std::uint64_t position = 0)
      : seed_(seed), position_(std::make_shared<std::atomic<std::uint64_t>>(position)) {}

  std::uint64_t seed() const { return seed_; }
  /// How many numbers have been drawn.
  std::uint64_t position() const { return *position_; }

  /// From 0 up to but not including 1.
  Array random(const Options& options = {}) const;
  /// From `low` up to but not including `high`. Throws ArgumentError unless both are finite. This and
  /// `normal` wait for the device to check a parameter that is an array.
  Array uniform(const Operand& low, const Operand& high, const Options& options = {}) const;
  /// Throws ArgumentError for a negative `scale`.
  Array normal(const Operand& loc, const Operand& scale, const Options& options = {}) const;
  /// From `low` up to but not including `high`. Throws ArgumentError if that is nothing, or does not fit the
  /// type.
  Array integers(const Scalar& low, const Scalar& high, const Options& options = {}) const;

 private:
  /// The positions of the next numbers, as an array of `shape`.
  Array advance(const Shape& shape, const std::optional<Device>& device) const;

  std::uint64_t seed_;
  std::shared_ptr<std::atomic<std::uint64_t>> position_;
};

/// With no seed, the system gives one.
Generator default_rng(std::optional<std::uint64_t> seed = {});

}  // namespace kernlink::random
#pragma GCC visibility pop
