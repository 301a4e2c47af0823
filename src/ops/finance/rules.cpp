#include "ops/finance/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace kernlink {

std::span<const detail::NamedTerm> detail::named_terms() {
#define KERNLINK_NAMED(name) NamedTerm{#name, &finance::Terms::name},
  static constexpr std::array terms{KERNLINK_TERMS(KERNLINK_NAMED)};
  return terms;
}

namespace finance {
namespace {

struct ContractName {
  std::string_view name;
  Contract contract;
  /// For a lookback, `side` is still to be multiplied by the sign.
  double side = 0, other = 0;
};
constexpr auto contract_names =
    std::to_array<ContractName>({{"european", Contract::european},
                                 {"american", Contract::american},
                                 {"bermudan", Contract::bermudan},
                                 {"asian_arithmetic", Contract::arithmetic},
                                 {"asian_geometric", Contract::geometric},
                                 {"barrier_down_in", Contract::barrier, 1, 1},
                                 {"barrier_down_out", Contract::barrier, 1, 0},
                                 {"barrier_up_in", Contract::barrier, -1, 1},
                                 {"barrier_up_out", Contract::barrier, -1, 0},
                                 {"lookback_fixed", Contract::lookback, 1, 0},
                                 {"lookback_floating", Contract::lookback, -1, 1}});
constexpr ContractName own_contract{"a simulation", Contract::own};

enum class Method { automatic, closed_form, tree, monte_carlo };
constexpr auto method_names = std::to_array<std::string_view>({"auto", "closed_form", "tree", "monte_carlo"});

template <class... Arguments>
[[noreturn]] void refuse(std::string_view term, fmt::format_string<Arguments...> problem,
                         Arguments&&... arguments) {
  throw detail::BadTerm{0, term, fmt::format(problem, std::forward<Arguments>(arguments)...)};
}

[[noreturn]] void refuse_name(std::string_view term, std::string_view text, std::string_view choices) {
  if (trimmed(text).empty()) refuse(term, "is missing");
  refuse(term, "is `{}`, but must be {}", text.substr(0, 60), choices);
}

/// Reads each term that the contract has, and in the end refuses any other that was given.
class Reader {
 public:
  explicit Reader(const Given& given)
      : left_(given), kind_(kind_of(given)), method_(method_of(given.method)) {
    option_.contract = kind_.contract;
  }

  Option read() {
    read_market();
    const Contract contract = kind_.contract;
    if (contract == Contract::own)
      left_.fixings = std::isnan(left_.steps) ? 252 : whole(&Given::steps, 1, most_steps);
    if (contract == Contract::bermudan) read_dates(&Given::exercises);
    if (contract >= Contract::arithmetic && has(&Given::fixings)) read_dates(&Given::fixings);
    if (contract == Contract::arithmetic || contract == Contract::geometric) read_average();
    if (contract == Contract::barrier || contract == Contract::lookback) read_level();
    if (left_.rebate == 0) left_.rebate = not_given;
    choose_route();
    read_settings();
    for (const auto term : given_terms) {
      if (!has(term)) continue;
      if (term == &Given::first_fixing && contract >= Contract::arithmetic)
        refuse(name_of(term), "needs `fixings`");
      refuse(name_of(term), "is {}, but does not apply to {}", left_.*term, kind_.name);
    }
    return option_;
  }

 private:
  using Term = double Given::*;

  static const ContractName& kind_of(const Given& given) {
    if (!given.contract) return own_contract;
    for (const ContractName& each : contract_names) {
      if (spells(*given.contract, each.name)) return each;
    }
    refuse_name("contract", *given.contract,
                "european, american, bermudan, asian_{arithmetic,geometric}, barrier_{down,up}_{in,out} or "
                "lookback_{fixed,floating}");
  }

  static Method method_of(std::string_view text) {
    const auto* found =
        std::ranges::find_if(method_names, [&](auto name) { return text.empty() || spells(text, name); });
    if (found == method_names.end()) refuse_name("method", text, "auto, closed_form, tree or monte_carlo");
    return static_cast<Method>(found - method_names.begin());
  }

  static std::string_view name_of(Term term) {
    return detail::named_terms()[std::ranges::find(given_terms, term) - given_terms.begin()].name;
  }
  bool has(Term term) const { return !std::isnan(left_.*term); }

  double number(Term term, double low, double high, double otherwise = not_given) {
    const double value = std::exchange(left_.*term, not_given);
    if (value >= low && value <= high) return value;
    if (!std::isnan(value))
      refuse(name_of(term), "is {}, but must be from {:.6g} to {:.6g}", value, low, high);
    if (std::isnan(otherwise)) refuse(name_of(term), "is missing");
    return otherwise;
  }
  double amount(Term term, double otherwise = not_given) {
    if (left_.*term <= 0) refuse(name_of(term), "is {}, but must be positive", left_.*term);
    return number(term, least_price, most_price, otherwise);
  }
  double not_negative(Term term, double high, double otherwise = not_given) {
    if (left_.*term < 0) refuse(name_of(term), "is {}, but must not be negative", left_.*term);
    return number(term, 0, high, otherwise);
  }
  double whole(Term term, double low, double high, double otherwise = not_given) {
    if (left_.*term < low || left_.*term > high)
      refuse(name_of(term), "is {}, but must be from {:.0f} to {:.0f}", left_.*term, low, high);
    const double value = number(term, low, high, otherwise);
    if (value != std::floor(value)) refuse(name_of(term), "is {}, but must be a whole number", value);
    return value;
  }

  void read_market() {
    if (kind_.contract != Contract::own) {
      const auto sign = sign_of(left_.type);
      if (!sign) refuse_name("type", left_.type, "call or put");
      m_.sign = *sign;
    }
    m_.spot = amount(&Given::spot);
    // A strike of 0 would make the formulas' logarithms infinite.
    if (kind_.contract != Contract::own && !(kind_.contract == Contract::lookback && kind_.other == 1))
      m_.strike = std::max(not_negative(&Given::strike, most_price), 1e-20 * m_.spot);
    m_.expiry = not_negative(&Given::expiry, most_expiry);
    const double time = std::max(m_.expiry, least_expiry), most_rate = most_growth / time;
    m_.rate = number(&Given::rate, -most_rate, most_rate);
    m_.volatility = not_negative(&Given::volatility, most_deviation / std::sqrt(time));
    m_.yield = number(&Given::dividend, -most_rate, most_rate, 0);
    m_.scale = amount(&Given::exchange_rate, 1);
    m_.count = 1;
    if (has(&Given::exchange_volatility) || has(&Given::foreign_rate) || has(&Given::correlation)) {
      for (const Term term : {&Given::exchange_volatility, &Given::foreign_rate, &Given::correlation}) {
        if (!has(term)) refuse(name_of(term), "is missing, which a quanto needs");
      }
      m_.skew = not_negative(&Given::exchange_volatility, 2 / std::sqrt(time) + 2);
      m_.skew *= number(&Given::correlation, -1, 1);
      m_.yield += m_.rate - number(&Given::foreign_rate, -most_rate, most_rate) + m_.skew * m_.volatility;
      m_.foreign = 1;
    }
  }

  void read_dates(Term count) {
    m_.count = whole(count, 1, count == &Given::exercises ? most_steps / 4 : most_steps);
    m_.dated = 1;
    m_.lead = number(&Given::first_fixing, 0, m_.expiry * (1 + 1e-6), m_.expiry / m_.count);
    if (m_.count == 1 ? m_.lead < m_.expiry * (1 - 1e-6) : m_.lead >= m_.expiry && m_.expiry > 0)
      refuse("first_fixing", "is {}, but the last date, and no other, must be at expiry", m_.lead);
    if (m_.count == 1) m_.lead = m_.expiry;
    if (count == &Given::exercises && m_.lead == 0 && m_.expiry > 0)
      refuse("first_fixing", "is 0, but the first exercise must be after today");
  }

  void read_average() {
    const bool counted = has(&Given::past_fixings);
    if (counted && m_.dated == 0) refuse("past_fixings", "needs `fixings`");
    double elapsed = not_negative(&Given::elapsed, most_expiry, 0),
           to_come = m_.dated != 0 ? m_.count : m_.expiry;
    if (counted) {
      elapsed = whole(&Given::past_fixings, 0, 1e9);
    } else if (elapsed > 0 && m_.dated != 0) {
      if (m_.count == 1 || m_.expiry == 0)
        refuse("past_fixings", "is missing, and no spacing is left to tell it from `elapsed`");
      elapsed = std::max(std::round((elapsed + m_.lead) / spacing_of(m_)) - 1, 1.0);
    }
    if (elapsed == 0 && has(&Given::average_so_far))
      refuse("average_so_far", "needs a positive `elapsed` or `past_fixings`");
    const double average = elapsed > 0 ? amount(&Given::average_so_far) : 1;
    if (elapsed + to_come == 0) option_.contract = Contract::european;
    const double whole_time = elapsed + to_come > 0 ? elapsed + to_come : 1;
    m_.share = to_come / whole_time;
    m_.past = elapsed / whole_time * (kind_.contract == Contract::geometric ? std::log(average) : average);
    m_.accrual = m_.dated == 0 ? 1 / whole_time : 0;
  }

  void read_level() {
    const bool barrier = kind_.contract == Contract::barrier;
    m_.side = barrier ? kind_.side : kind_.side * m_.sign;
    m_.other = kind_.other;
    const auto further = [&](double a, double b) { return m_.side * a > m_.side * b ? a : b; };
    m_.level = amount(barrier ? &Given::barrier : &Given::extreme, barrier ? not_given : m_.spot);
    if (barrier) m_.rebate = not_negative(&Given::rebate, most_price, 0);
    if (!barrier && m_.lead == 0) m_.level = further(m_.level, m_.spot);
    m_.bound = !barrier && m_.other == 1 ? m_.level : further(m_.level, m_.strike);
    // Today's date has been counted.
    if (m_.count > 1 && m_.lead == 0) m_.lead = spacing_of(m_), --m_.count;
  }

  Route closed_route() {
    const double deviation = std::sqrt(m_.variance()),
                 drift = m_.carry() - 0.5 * m_.volatility * m_.volatility;
    m_.lean = drift < 0 ? -1 : 1;
    switch (option_.contract) {
      case Contract::geometric: return Route::geometric;
      case Contract::barrier:
        return (0.5 * std::pow(drift / m_.volatility, 2) + m_.rate) * m_.expiry < 0.01 ? Route::barrier_series
                                                                                       : Route::barrier;
      case Contract::lookback: {
        const double distance = 1 + std::abs(std::log(m_.spot / m_.bound)) / deviation + deviation;
        return std::abs(m_.carry()) * m_.expiry / deviation * distance < 0.01 ? Route::lookback_series
                                                                              : Route::lookback;
      }
      default: return Route::european;
    }
  }

  void choose_route() {
    const Contract contract = kind_.contract;
    const bool early = contract == Contract::american || contract == Contract::bermudan;
    const bool has_formula =
        contract == Contract::european || contract == Contract::geometric ||
        ((contract == Contract::barrier || contract == Contract::lookback) && m_.dated == 0);
    const Method usual = early ? Method::tree : has_formula ? Method::closed_form : Method::monte_carlo;
    Method method = method_ == Method::automatic ? usual : method_;
    if (method != usual && (method == Method::monte_carlo ? early : contract != Contract::european)) {
      refuse("method", "is {}, which cannot price {}{}; {} can", method_names[static_cast<int>(method)],
             kind_.name, contract >= Contract::barrier && has_dates() ? " with fixings" : "",
             method_names[static_cast<int>(usual)]);
    }
    const bool crossed = contract == Contract::barrier && m_.side * (m_.spot - m_.level) <= 0;
    // Nothing is gained by early exercise where what would be received earns nothing, and no more than what
    // is given up.
    const double earns = m_.sign > 0 ? m_.yield : m_.rate, costs = m_.sign > 0 ? m_.rate : m_.yield;
    const bool waits = early && method_ == Method::automatic && earns <= 0 && earns <= costs;
    if ((crossed && m_.other == 1) || waits)
      option_.contract = Contract::european, method = Method::closed_form;

    const double least = method == Method::closed_form ? least_deviation : 10 * least_deviation;
    if (contract != Contract::own && (m_.variance() < least * least || (crossed && m_.other == 0))) {
      option_.route = Route::certain;
    } else {
      option_.route = method == Method::tree          ? Route::tree
                      : method == Method::monte_carlo ? Route::monte_carlo
                                                      : closed_route();
    }
  }
  bool has_dates() const { return m_.dated != 0 && kind_.contract != Contract::own; }

  void read_settings() {
    const bool tree = option_.route == Route::tree;
    option_.refines = !has(&Given::steps);
    const double steps = whole(&Given::steps, tree ? 8 : 1, most_steps, tree ? 1024 : 64);
    option_.steps = static_cast<std::int64_t>(tree                                     ? steps
                                              : m_.dated != 0                          ? m_.count
                                              : option_.contract == Contract::european ? 1
                                                                                       : steps);
    option_.paths = static_cast<std::int64_t>(whole(&Given::paths, 4, 0x1p40, default_paths));
    option_.seed = static_cast<std::uint64_t>(whole(&Given::seed, 0, 0x1p53, 0));
    if (tree && m_.count > 1 && 2 * m_.expiry > most_steps * spacing_of(m_))
      refuse("first_fixing", "is {}, which leaves the dates too close for a tree of {} steps", m_.lead,
             most_steps);
  }

  /// What has not been read.
  Given left_;
  const ContractName& kind_;
  const Method method_;
  Option option_;
  Model<double>& m_ = option_.model;
};

}  // namespace

bool spells(std::string_view text, std::string_view name) {
  return text == name || std::ranges::equal(trimmed(text), name, [](char c, char wanted) {
           return wanted == '_' ? c == '_' || c == '-' || c == ' ' : c == wanted || c == wanted - 'a' + 'A';
         });
}

std::optional<double> sign_of(std::string_view type) {
  if (spells(type, "call") || spells(type, "c")) return 1;
  if (spells(type, "put") || spells(type, "p")) return -1;
  return {};
}

Option option_of(const Given& given) { return Reader(given).read(); }

}  // namespace finance
}  // namespace kernlink
