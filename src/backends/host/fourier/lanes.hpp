#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <cstring>
#include <utility>

namespace kernlink::host::KERNLINK_INSTRUCTIONS {

/// Moves `width` lines of complex numbers to and from a buffer in which each line is one lane of a vector.
/// There each position has two vectors: the real parts, and then the imaginary ones.
template <class Real, int width>
struct Lanes {
  // GCC drops the attribute from an alias that `using` declares.
  typedef Real Vector __attribute__((vector_size(width * sizeof(Real))));
  using Complex = std::complex<Real>;

  /// One position of `width` lines that lie side by side.
  static void load_across(const Complex* from, Vector* to) {
    const Vector low = read(from), high = read(from + width / 2);
    to[0] = every_other<0>(low, high, indices), to[1] = every_other<1>(low, high, indices);
  }
  static void store_across(const Vector* from, Complex* to) {
    write(to, interleaved<0>(from[0], from[1], indices));
    write(to + width / 2, interleaved<1>(from[0], from[1], indices));
  }

  /// `width / 2` positions of `width` rows, which start `length` apart.
  static void load_along(const Complex* from, std::int64_t length, Vector* to) {
    Square square;
    for (int lane = 0; lane < width; ++lane) square[lane] = read(from + lane * length);
    transpose(square);
    for (int part = 0; part < width; ++part) to[part] = square[part];
  }
  static void store_along(const Vector* from, std::int64_t length, Complex* to) {
    Square square;
    for (int part = 0; part < width; ++part) square[part] = from[part];
    transpose(square);
    for (int lane = 0; lane < width; ++lane) write(to + lane * length, square[lane]);
  }

 private:
  using Square = Vector[width];
  static constexpr auto indices = std::make_integer_sequence<int, width>();

  static Vector read(const Complex* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }
  static void write(void* to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }

  template <int first, int... index>
  static Vector every_other(Vector a, Vector b, std::integer_sequence<int, index...> /*unused*/) {
    return __builtin_shufflevector(a, b, (first + 2 * index)...);
  }
  /// The elements of one half of `a` and of `b`, in turns.
  template <int half, int... index>
  static Vector interleaved(Vector a, Vector b, std::integer_sequence<int, index...> /*unused*/) {
    return __builtin_shufflevector(a, b, (half * width / 2 + index / 2 + index % 2 * width)...);
  }

  /// The elements of `a` and `b` whose index has `bit` as `side` has it, in runs of `bit`, in turns.
  template <int bit, int side, int... index>
  static Vector blocks(Vector a, Vector b, std::integer_sequence<int, index...> /*unused*/) {
    return __builtin_shufflevector(a, b, ((index & ~bit) + side * bit + (index & bit) / bit * width)...);
  }
  /// Each step swaps one bit of the row's number with that bit of the column's.
  template <int bit = 1>
  [[gnu::always_inline]] static void transpose(Square& square) {
#pragma GCC unroll 8
    for (int row = 0; row < width; ++row) {
      if ((row & bit) != 0) continue;
      const Vector a = square[row], b = square[row + bit];
      square[row] = blocks<bit, 0>(a, b, indices);
      square[row + bit] = blocks<bit, 1>(a, b, indices);
    }
    if constexpr (2 * bit < width) transpose<2 * bit>(square);
  }
};

}  // namespace kernlink::host::KERNLINK_INSTRUCTIONS
