// Finds the loop that a program is in. A long program is cut after whole turns of it, so that each part is
// the same graph, and has the same kernels.
#include "schedule/repeats.hpp"

#include <vector>

namespace kernlink::ir {

std::size_t period_of(std::span<const std::uint32_t> signatures) {
  // Knuth, Morris and Pratt's table, over the sequence read backwards. A prefix of n entries whose longest
  // border has b of them has the period n - b.
  const auto from_end = [&](std::size_t index) { return signatures[signatures.size() - 1 - index]; };
  std::vector<std::size_t> border(signatures.size(), 0);
  std::size_t period = 0;
  for (std::size_t index = 1; index < signatures.size(); ++index) {
    std::size_t matched = border[index - 1];
    while (matched > 0 && from_end(index) != from_end(matched)) matched = border[matched - 1];
    if (from_end(index) == from_end(matched)) ++matched;
    border[index] = matched;
    const std::size_t length = index + 1;
    if (2 * length >= signatures.size() && 2 * matched >= length) period = length - matched;
  }
  return period;
}

}  // namespace kernlink::ir
