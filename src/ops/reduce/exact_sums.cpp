#include "ops/reduce/exact_sums.hpp"

#include <bit>
#include <cmath>

#include "ops/builtin.hpp"
#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// A sum is held as digits of `width` bits, each in an int64 that has room for its carries. The first digit
/// counts units of 2^`exponent`.
struct Digits {
  int count = 1, width = 0, exponent = 0;
};

/// Enough digits for every bit of every value.
std::optional<Digits> digits_for(const Array& values, bool has_float64) {
  const bool is_wide = values.dtype() == float64;
  const Array sizes = abs(values);
  const std::vector ends = stack({max(sizes), min(where(sizes == 0, INFINITY, sizes))}).get<double>();
  if (ends[0] == 0) return Digits{};
  const bool have_exponents = std::isfinite(ends[0]) && ends[1] > 0 && ends[1] <= ends[0];
  if (!have_exponents) return {};
  const int width = std::min(63 - static_cast<int>(std::bit_width<std::uint64_t>(values.size())), 40);
  const int top = std::ilogb(ends[0]) + 1, bottom = std::ilogb(ends[1]) - (is_wide ? 52 : 23);
  const Digits digits{static_cast<int>(divided_up(top - bottom, width)), width, top - width};
  // No scale, no scaled value and no digit's sum may leave the normal numbers.
  const int reach = is_wide ? 1000 : 126, highest = (has_float64 ? 1023 : 127) - 63;
  const int last_exponent = digits.exponent - (digits.count - 1) * width;
  if (digits.count > (is_wide ? 8 : 4) || digits.exponent > highest || last_exponent < -reach) return {};
  return digits;
}

}  // namespace

std::optional<Array> with_exact_sums(const Array& totals, const Array& keys, const Array& values,
                                     std::string_view operation) {
  const std::int64_t bins = totals.size();
  const DType type = totals.dtype();
  Context& context = settled_home(std::array{keys, values}, operation);
  if (!type.is_integer() && type != float32 && type != float64) return {};
  const bool is_narrow = values.dtype() == float32 || values.dtype() == float16;
  const DType inexact = is_narrow ? float32 : type;
  const Array terms = as_type(values, type.is_integer() ? int64 : inexact);
  const std::optional<Digits> digits =
      type.is_integer() ? Digits{} : digits_for(terms, context.info().float64);
  if (!digits || digits->count * bins > std::min(8 * terms.size() + (1 << 16), context.limit() / 32))
    return {};

  // A group adds the first digits of few bins in its own memory, where the lanes that meet at a bin wait
  // less.
  const std::int64_t own_room = std::min<std::int64_t>(context.info().shared_memory_bytes / 8 - 128, 6000);
  const bool has_own = bins <= 4 * own_room;
  const std::int64_t group = context.work_shape().group, units = context.info().compute_units;
  const std::int64_t least_span = has_own ? std::min(bins, own_room) : 1;
  const std::int64_t span = std::max(divided_up(terms.size(), units * (has_own ? 4 : 64)), least_span);
  // A float32 mostly lies within its first digit. A float64 takes two, which had better share a line of the
  // cache.
  const bool are_together = terms.dtype() == float64 && !has_own;
  const struct {
    std::int64_t count, span, bins, digits, bin_step, digit_step, first_scale, next_scale;
  } arguments{terms.size(),
              rounded_up(span, 8 * group),
              bins,
              digits->count,
              are_together ? digits->count : 1,
              are_together ? 1 : bins,
              bits_of(std::ldexp(1.0, -digits->exponent), terms.dtype()),
              bits_of(std::ldexp(1.0, digits->width), terms.dtype())};
  const Array room = zeros({digits->count * bins}, {int64, context.device()});
  const Array sums = are_together ? transpose(room.reshape({bins, -1})) : room.reshape({-1, bins});
  Builtin(context, operation, "ops/reduce/exact_sums.kl", static_cast<int>(group))
      .input(keys, int64, 1)
      .define("Term", terms.dtype())
      .define("IS_INTEGER", type.is_integer())
      .define("OWN_ROOM", has_own ? own_room : 0)
      .launch(divided_up(arguments.count, arguments.span),
              {{room, Access::write}, {addressable(context, terms)}}, arguments);
  if (type.is_integer()) return totals + sums(0).astype(type);
  // The highest digit comes first, since it may cancel what was there.
  const DType wide = supported_type(float64, &context);
  Array total = as_type(totals, wide), is_changed = zeros({}, {bool_, context.device()});
  for (int digit = 0; digit < digits->count; ++digit) {
    total = total + sums(digit).astype(wide) * std::ldexp(1.0, digits->exponent - digit * digits->width);
    is_changed = is_changed || sums(digit) != 0;
  }
  return where(is_changed, total.astype(type), totals);
}

}  // namespace kernlink
