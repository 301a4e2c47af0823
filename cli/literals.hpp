#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "errors.hpp"
#include "kernlink/host_array.hpp"
#include "kernlink/scalar.hpp"

// The values that can be typed on the command line. Blanks around them are ignored, and no locale affects
// them.
namespace cli {

std::string_view trimmed(std::string_view text);
std::string in_lower_case(std::string_view text);

/// An integer (`0x` makes it hexadecimal), a float, `inf`, `nan`, `true`, `false`, or a complex `1-2j`.
std::optional<kl::Scalar> parse_number(std::string_view text);
/// An integer from 0 up.
std::optional<std::int64_t> parse_count(std::string_view text);
/// Counts with an `x` between them: `4x5`.
std::optional<kl::Shape> parse_extents(std::string_view text);

/// `1..100`, with both ends included.
struct Range {
  std::int64_t first;
  std::int64_t last;
};
std::optional<Range> parse_range(std::string_view text);

struct List {
  kl::Shape shape;
  std::vector<kl::Scalar> values;
};
/// `[1, 2]` or `[[1, 2], [3, 4]]`. Throws ArgumentError, with the cause, for anything else.
List parse_list(std::string_view text);

}  // namespace cli
