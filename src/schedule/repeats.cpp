// Finds the loop that a program is in. A long program is cut after whole turns of it, so that each part is
// the same graph with the same kernels, and at the point of the turn where the least must be stored.
#include "schedule/repeats.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace kernlink::ir {

namespace {

std::size_t period_of(std::span<const Trace> history) {
  // Knuth, Morris and Pratt's table, over the sequence read backwards. A prefix of n entries whose longest
  // border has b of them has the period n - b.
  const auto from_end = [&](std::size_t index) { return history[history.size() - 1 - index].signature; };
  std::vector<std::size_t> border(history.size(), 0);
  std::size_t period = 0;
  for (std::size_t index = 1; index < history.size(); ++index) {
    std::size_t matched = border[index - 1];
    while (matched > 0 && from_end(index) != from_end(matched)) matched = border[matched - 1];
    if (from_end(index) == from_end(matched)) ++matched;
    border[index] = matched;
    const std::size_t length = index + 1;
    if (2 * length >= history.size() && 2 * matched >= length) period = length - matched;
  }
  return period;
}

}  // namespace

std::optional<Loop> loop_in(std::span<const Trace> history) {
  const std::size_t period = period_of(history);
  if (period == 0) return {};
  // The results of the last turn but one have had their readers. Each is alive for its lifetime, which wraps
  // round the turn. Entry i is for the moment before statement i.
  const auto turn = history.last(2 * period).first(period);
  std::vector<std::int64_t> alive(period + 1, 0);
  for (std::size_t index = 0; index < period; ++index) {
    const std::int64_t bytes = turn[index].result_bytes;
    const std::size_t first = (index + 1) % period,
                      end = first + std::min<std::size_t>(turn[index].lifetime, period);
    alive[first] += bytes;
    alive[std::min(end, period)] -= bytes;
    if (end <= period) continue;
    alive[0] += bytes;
    alive[end - period] -= bytes;
  }
  std::partial_sum(alive.begin(), alive.end(), alive.begin());
  // Of equal moments, one that is whole turns from the history's start is most likely the start of the loop's
  // body.
  std::size_t best = (period - history.size() % period) % period;
  for (std::size_t moment = 0; moment < period; ++moment) {
    if (alive[moment] < alive[best]) best = moment;
  }
  return Loop{period, best, alive[best]};
}

}  // namespace kernlink::ir
