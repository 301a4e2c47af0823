#pragma once

#include "kernlink/detail/book.hpp"
#include "ops/finance/model.hpp"

// From what was given for one option to its model and its route.
namespace kernlink::finance {

// The five that a European option needs come first, and then the dividend.
// clang-format off
#define KERNLINK_TERMS(X)                                                                                   \
  X(spot) X(strike) X(expiry) X(rate) X(volatility) X(dividend) X(barrier) X(rebate) X(fixings)             \
  X(first_fixing) X(exercises) X(extreme) X(average_so_far) X(elapsed) X(past_fixings) X(exchange_rate)     \
  X(exchange_volatility) X(foreign_rate) X(correlation) X(steps) X(paths) X(seed)
// clang-format on

struct Given {
  /// An empty `contract` is a user's own payoff.
  std::optional<std::string_view> contract;
  std::string_view type, method;
#define KERNLINK_MEMBER(name) double name = not_given;
  KERNLINK_TERMS(KERNLINK_MEMBER)
#undef KERNLINK_MEMBER
};

#define KERNLINK_POINTER(name) &Given::name,
/// In the order of `detail::named_terms`.
inline constexpr std::array given_terms{KERNLINK_TERMS(KERNLINK_POINTER)};
#undef KERNLINK_POINTER

/// 1 for a call and -1 for a put, or none.
std::optional<double> sign_of(std::string_view type);
/// Whether `text` is `name`, but for letter case and what parts its words.
bool spells(std::string_view text, std::string_view name);

/// Throws `detail::BadTerm`.
Option option_of(const Given& given);

}  // namespace kernlink::finance
