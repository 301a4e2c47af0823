#pragma once

#include <cstdint>
#include <span>

namespace kernlink::ir {

/// The period with which at least the last half of `signatures` repeats, at least twice, or else 0.
std::size_t period_of(std::span<const std::uint32_t> signatures);

}  // namespace kernlink::ir
