#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace kernlink::ir {

/// What is kept of a statement, to recognise the loop that it is in.
struct Trace {
  /// A number for its form.
  std::uint32_t signature;
  /// How many statements later its result was last read.
  std::uint32_t lifetime;
  std::int64_t result_bytes;
};

struct Loop {
  /// The statements of one turn.
  std::size_t period;
  /// After so many more statements, which are fewer than a turn, the fewest bytes are alive.
  std::size_t until_quiet;
  std::int64_t bytes_alive;
};

/// The loop in which at least the last half of `history` lies, if it has been through two turns.
std::optional<Loop> loop_in(std::span<const Trace> history);

}  // namespace kernlink::ir
