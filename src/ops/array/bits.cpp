// Eight bytes of 0 or 1 are one little-endian word, so one multiplication gathers or spreads their bits.
#include "ops/compose.hpp"

namespace kernlink {
namespace {

constexpr std::uint64_t low_bits = 0x0101010101010101;
/// Byte k has bit k, and bit 7 - k.
constexpr std::uint64_t rising_bits = 0x8040201008040201, falling_bits = 0x0102040810204080;

/// The last axis, cut or padded with zeros.
Array with_length(const Array& rows, std::int64_t length) {
  const int last = rows.ndim() - 1;
  if (length <= rows.shape()[last]) return part_along(rows, last, Slice{0, length});
  const Shape padding = with_extent(rows.shape(), last, length - rows.shape()[last]);
  return concat({rows, zeros(padding, {rows.dtype()})}, {last});
}

}  // namespace

Array packbits(const Array& a, const PackOptions& options) {
  if (is_inexact(a.dtype())) fail("packbits takes integers or bool, not {}", a.dtype().name());
  const Array source = atleast_1d(flat_unless(options.axis, a));
  const std::array axis{resolve_axis(options.axis.value_or(0), source.shape(), "packbits")};
  const Array rows = moved_last(source, axis);
  const Array bytes = with_length(rows.astype(bool_).astype(uint8), rounded_up(rows.shape().back(), 8));
  const std::uint64_t gathering = options.bitorder == BitOrder::big ? rising_bits : falling_bits;
  return moved_back(((view_as(bytes, uint64) * gathering) >> 56).astype(uint8), axis);
}

Array unpackbits(const Array& a, const UnpackOptions& options) {
  if (a.dtype() != uint8) fail("unpackbits takes uint8, not {}", a.dtype().name());
  const Array source = atleast_1d(flat_unless(options.axis, a));
  const std::array axis{resolve_axis(options.axis.value_or(0), source.shape(), "unpackbits")};
  const Array rows = moved_last(source, axis);
  const std::int64_t bits = 8 * rows.shape().back();
  std::int64_t count = options.count.value_or(bits);
  if (count < -bits) fail("unpackbits: {} bits cannot be left off {}", -count, bits);
  if (count < 0) count += bits;
  const std::uint64_t own_bits = options.bitorder == BitOrder::big ? falling_bits : rising_bits;
  // Adding 127 carries any bit of a byte into its highest.
  const Array words = ((((rows.astype(uint64) * low_bits) & own_bits) + 127 * low_bits) >> 7) & low_bits;
  return moved_back(with_length(view_as(words, uint8), count), axis);
}

}  // namespace kernlink
