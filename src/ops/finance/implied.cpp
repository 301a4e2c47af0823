#include <algorithm>

#include "base/error.hpp"
#include "ops/finance/book.hpp"

namespace kernlink::finance {
namespace {

/// The secant method inside a bracket, on the logarithms of the volatility and of the value above its floor.
class Search {
 public:
  Search(double target, double floor, double expiry)
      : floor_(floor),
        goal_(std::log(target - floor)),
        low_(std::log(20 * least_deviation / std::sqrt(expiry))),
        top_(std::log(0.999 * most_deviation / std::sqrt(expiry))),
        high_(top_),
        at_(std::clamp(std::log(0.3), low_ + 1, high_ - 1)) {}

  double volatility() const { return std::exp(at_); }
  bool is_too_high() const { return at_ > top_ - 1e-6; }

  /// Takes the value at `volatility`, and says whether it is done.
  bool take(double value, double tolerance) {
    const double miss = std::log(std::max(value - floor_, 0.0)) - goal_;
    if (miss == 0) return true;
    (miss < 0 ? low_ : high_) = at_;
    double next =
        turns_ == 0 ? at_ - std::clamp(miss, -0.5, 0.5) : at_ - miss * (at_ - before_) / (miss - missed_);
    const bool sound = std::isfinite(miss) && std::isfinite(missed_);
    if (sound && turns_ > 0 && std::abs(next - at_) < tolerance && std::abs(miss) < 1e-3) return true;
    if (++turns_ > 20 || !sound || !(next > low_ && next < high_)) next = (low_ + high_) / 2;
    before_ = std::exchange(at_, next);
    missed_ = miss;
    return high_ - low_ < tolerance;
  }

 private:
  double floor_, goal_, low_, top_, high_, at_, before_ = 0, missed_ = 0;
  int turns_ = 0;
};

void solve(const Book& book, std::span<Option> floors) {
  const Job& job = book.job();
  const double rounding = job.type == float64 ? 1e-15 : 1e-7;
  price_all(job, floors);
  std::vector<std::pair<Option*, Search>> open;
  for (Option& option : floors) {
    const Model<double>& m = option.model;
    if (m.skew != 0)
      fail("{}: a quanto's value may fall as the volatility rises, so no one volatility gives it", job.name);
    const double target = book.extra(0, option.element), floor = option.jets[in_nothing][0];
    const bool at_floor =
        std::abs(target - floor) <= (floor > 0 ? rounding * m.scale * (m.spot + m.strike) : 0);
    option.jets[in_nothing][0] = at_floor && m.expiry > 0 ? 0 : not_given;
    if (!at_floor && target > floor && m.expiry > 0)
      open.emplace_back(&option, Search(target, floor, std::max(m.expiry, least_expiry)));
  }
  std::vector<Option> trials;
  while (!open.empty()) {
    trials.clear();
    for (const auto& [option, search] : open) {
      Given given = book.given(option->element);
      given.volatility = search.volatility();
      trials.push_back(*book.option(given, option->element));
    }
    price_all(job, trials);
    std::size_t kept = 0;
    for (std::size_t at = 0; at < open.size(); ++at) {
      auto& [option, search] = open[at];
      const double tolerance = job.widest() == float32           ? 1e-6
                               : trials[at].route == Route::tree ? 1e-9
                                                                 : 1e-13;
      if (search.take(trials[at].jets[in_nothing][0], tolerance)) {
        option->jets[in_nothing][0] = search.is_too_high() ? not_given : search.volatility();
      } else {
        open[kept++] = open[at];
      }
    }
    open.erase(open.begin() + static_cast<std::ptrdiff_t>(kept), open.end());
  }
}

}  // namespace

Array implied_volatility(const Names& contract, const Names& type, const Operand& value, const Terms& terms) {
  constexpr std::string_view name = "finance.implied_volatility";
  const Scalar* given = terms.volatility.scalar();
  const double* number = given != nullptr ? std::get_if<double>(&given->value()) : nullptr;
  if (number == nullptr || !std::isnan(*number))
    fail("{}: `volatility` is what it finds, and so is not given", name);
  for (const std::string& each : contract.values) {
    if (!spells(each, "european") && !spells(each, "american") && !spells(each, "bermudan"))
      fail("{}: `contract` is `{}`, but must be european, american or bermudan", name, each.substr(0, 60));
  }
  Terms still = terms;
  still.volatility = 0;
  still.outputs = {"value"};
  Book book(name, &contract, type, still, {{{"value", value}}});
  book.fetch();
  return book.prices([&](std::span<Option> options) { solve(book, options); }).at("value");
}

}  // namespace kernlink::finance
