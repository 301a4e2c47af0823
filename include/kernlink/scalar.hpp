#pragma once

#include <complex>
#include <cstdint>
#include <variant>

#include "kernlink/dtype.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

/// A number with no width of its own, like Python's: it takes the type of what it meets, if it fits there.
class Scalar {
 public:
  /// `std::uint64_t` holds only what `std::int64_t` cannot.
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  template <Element T>
  Scalar(T number) : value_(widen(number)) {}

  const Value& value() const { return value_; }
  /// The type that it has on its own: bool, int64, uint64, float64 or complex128.
  DType dtype() const {
    return std::visit([]<class T>(T) { return dtype_of<T>; }, value_);
  }

 private:
  template <class T>
  static Value widen(T number) {
    if constexpr (std::is_same_v<T, bool>) {
      return number;
    } else if constexpr (std::is_integral_v<T>) {
      if (number > 0 && static_cast<std::int64_t>(number) < 0) return static_cast<std::uint64_t>(number);
      return static_cast<std::int64_t>(number);
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(number);
    } else {
      return std::complex<double>(number);
    }
  }

  Value value_;
};

std::ostream& operator<<(std::ostream& stream, const Scalar& number);

}  // namespace kernlink
#pragma GCC visibility pop
