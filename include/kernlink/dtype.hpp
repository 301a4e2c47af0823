#pragma once

#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <type_traits>

#pragma GCC visibility push(default)
namespace kernlink {

/// What `real` and `complex` stand for. `automatic` is double where the device has it.
enum class Precision { automatic, single, double_ };

/// An element type: a kind of number, or a packed vector of 2, 3, 4, 8 or 16 of them.
class DType {
 public:
  /// `real` and `complex` are requests that `Precision` settles; no array has them.
  enum class Kind : std::uint8_t {
    boolean,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float16,
    float32,
    float64,
    complex64,
    complex128,
    real,
    complex
  };

  constexpr DType(Kind kind) : kind_(kind) {}
  /// Takes "float32", "uint8x4" or "real", and CUDALink's "UnsignedByte" or "Float[3]".
  /// Throws ArgumentError for anything else.
  DType(std::string_view name);
  DType(const char* name) : DType(std::string_view(name)) {}
  DType(const std::string& name) : DType(std::string_view(name)) {}

  constexpr Kind kind() const { return kind_; }
  /// The number of components: 1 unless this is a vector.
  constexpr int width() const { return width_; }
  constexpr DType component() const { return kind_; }
  /// The vector of `width` of this type's components. Throws ArgumentError where there is no such type.
  constexpr DType vector(int width) const { return width == 1 ? component() : wider_vector(width); }
  /// Bytes per element, with no padding: 12 for float32x3.
  constexpr std::int64_t size() const {
    return std::int64_t{sizes[static_cast<std::size_t>(kind_)]} * width_;
  }
  std::string name() const;

  constexpr bool is_signed_integer() const { return kind_ >= Kind::int8 && kind_ <= Kind::int64; }
  constexpr bool is_unsigned_integer() const { return kind_ >= Kind::uint8 && kind_ <= Kind::uint64; }
  constexpr bool is_integer() const { return is_signed_integer() || is_unsigned_integer(); }
  constexpr bool is_floating() const {
    return (kind_ >= Kind::float16 && kind_ <= Kind::float64) || kind_ == Kind::real;
  }
  constexpr bool is_complex() const {
    return kind_ == Kind::complex64 || kind_ == Kind::complex128 || kind_ == Kind::complex;
  }

  friend constexpr bool operator==(DType, DType) = default;

 private:
  /// For each kind.
  static constexpr std::array<std::uint8_t, 16> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16, 8, 16};

  DType wider_vector(int width) const;

  Kind kind_;
  std::uint8_t width_ = 1;
};

std::ostream& operator<<(std::ostream& stream, DType type);

inline constexpr DType bool_ = DType::Kind::boolean;
inline constexpr DType int8 = DType::Kind::int8;
inline constexpr DType int16 = DType::Kind::int16;
inline constexpr DType int32 = DType::Kind::int32;
inline constexpr DType int64 = DType::Kind::int64;
inline constexpr DType uint8 = DType::Kind::uint8;
inline constexpr DType uint16 = DType::Kind::uint16;
inline constexpr DType uint32 = DType::Kind::uint32;
inline constexpr DType uint64 = DType::Kind::uint64;
inline constexpr DType float16 = DType::Kind::float16;
inline constexpr DType float32 = DType::Kind::float32;
inline constexpr DType float64 = DType::Kind::float64;
inline constexpr DType complex64 = DType::Kind::complex64;
inline constexpr DType complex128 = DType::Kind::complex128;

/// The type in which `a` and `b` are combined, as in NumPy 2. Throws ArgumentError for vectors of two widths.
DType result_type(DType a, DType b);

/// A C++ type that has an element type.
template <class T>
concept Element = (std::is_arithmetic_v<T> && sizeof(T) <= 8) || std::is_same_v<T, std::complex<float>> ||
                  std::is_same_v<T, std::complex<double>>;

template <Element T>
inline constexpr DType dtype_of = [] {
  if constexpr (std::is_same_v<T, bool>) {
    return bool_;
  } else if constexpr (std::is_integral_v<T>) {
    const DType smallest = std::is_signed_v<T> ? int8 : uint8;
    return DType(static_cast<DType::Kind>(static_cast<int>(smallest.kind()) + std::countr_zero(sizeof(T))));
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

}  // namespace kernlink
#pragma GCC visibility pop
