#pragma once

#include <initializer_list>
#include <optional>

#include "kernlink/array.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

struct ArrayOptions {
  std::optional<DType> dtype = {};
  /// With none, the array follows the first kernel or expression that uses it.
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};

/// Takes its own copy of host data, and uploads nothing. A vector type takes its components from the last
/// axis. An image is scaled to a range of 1 if it becomes floating. Throws ArgumentError for a value that the
/// type cannot hold; rounding a float to a narrower one is allowed.
Array load(const HostView& data, const ArrayOptions& options = {});
/// The same, taking over the memory where no conversion is needed.
Array load(HostArray&& data, const ArrayOptions& options = {});
template <Element T>
Array load(std::initializer_list<T> values, const ArrayOptions& options = {}) {
  return load(HostView(values), options);
}
Array load(const std::vector<bool>& values, const ArrayOptions& options = {});

struct AllocateOptions {
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};

/// An array with no values, for a kernel to write. Throws ArgumentError for an extent below 1.
Array allocate(DType dtype, Shape shape, const AllocateOptions& options = {});

// These are lazy, and take no memory when they are fused into an expression. The default type is `real`,
// except that `full` and `arange` give int64 for integers.
Array zeros(Shape shape, const ArrayOptions& options = {});
Array ones(Shape shape, const ArrayOptions& options = {});
Array full(Shape shape, Scalar value, const ArrayOptions& options = {});
Array arange(Scalar stop, const ArrayOptions& options = {});
Array arange(Scalar start, Scalar stop, const ArrayOptions& options = {});
Array arange(Scalar start, Scalar stop, Scalar step, const ArrayOptions& options = {});

struct LinspaceOptions {
  bool endpoint = true;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};
Array linspace(double start, double stop, std::int64_t count, const LinspaceOptions& options = {});

struct EyeOptions {
  /// As many as the rows by default.
  std::optional<std::int64_t> columns = {};
  /// The diagonal that holds the ones; positive is above the main one.
  std::int64_t k = 0;
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  Precision precision = Precision::automatic;
};
Array eye(std::int64_t rows, const EyeOptions& options = {});

}  // namespace kernlink
#pragma GCC visibility pop
