#include "backends/cpu/ranges.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <string>

#include "backends/cpu/fibers.hpp"

namespace kernlink::cpu {
namespace {

using __kl_cpu::Operation;

std::string float_text(const Operation::Type& type, long bits) {
  if (type.info == 32) return fmt::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  if (type.info == 64) return fmt::format("{}", std::bit_cast<double>(bits));
  return "a value";
}

std::string conversion_message(const Operation& conversion, long value) {
  return fmt::format(
      "{} does not fit {} at {}:{}; a GPU would saturate it, but the cpu device cannot, so clamp it first or "
      "use "
      "__float2int_rz or a relative (define {} where the result is not used)",
      float_text(*conversion.first, value), conversion.second->name(), conversion.file, conversion.line,
      unchecked_ranges_macro);
}

std::string shift_message(const Operation& shift, long count) {
  return fmt::format(
      "{} is shifted by {} at {}:{}, which C++ leaves undefined and the cpu device does not do as a GPU "
      "would; "
      "keep the count below the type's width (define {} where the result does not matter)",
      shift.first->name(), shift.second->value_of(count), shift.file, shift.line, unchecked_ranges_macro);
}

}  // namespace

void refuse_conversion(const Operation& conversion, long value) {
  BlockScheduler::stop(conversion_message(conversion, value));
}

void refuse_shift(const Operation& shift, long /*value*/, long count) {
  BlockScheduler::stop(shift_message(shift, count));
}

}  // namespace kernlink::cpu
