#include <algorithm>

#include "base/error.hpp"
#include "ops/compose.hpp"
#include "ops/finance/market.hpp"

namespace kernlink::finance {
namespace {

/// The volatility is sought where the deviation of the spot's logarithm at expiry lies between these.
constexpr double lowest_deviation = 20 * least_deviation, highest_deviation = 0.999 * most_deviation;
constexpr double first_guess = 0.3;

/// The share of the spot and the strike by which rounding may move a value.
double rounding_in(DType type) { return type == float64 ? 1e-15 : 1e-7; }

/// The secant method inside a bracket, on the logarithms of the volatility and of the value above its floor.
class Search {
 public:
  Search(double target, double floor, double expiry)
      : floor_(floor),
        goal_(std::log(target - floor)),
        low_(std::log(lowest_deviation / std::sqrt(expiry))),
        top_(std::log(highest_deviation / std::sqrt(expiry))),
        high_(top_),
        at_(std::clamp(std::log(first_guess), low_ + 1, high_ - 1)) {}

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
  const double rounding = rounding_in(job.type);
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
    // Rounding lets a great volatility reach this value, which none gives.
    const double ceiling = m.scale * (m.sign > 0 ? m.spot * std::exp(-m.yield * m.expiry)
                                                 : m.strike * std::exp(-m.rate * m.expiry));
    const bool at_ceiling = option.contract == Contract::european && target >= ceiling;
    if (!at_floor && !at_ceiling && target > floor && m.expiry > 0)
      open.emplace_back(&option, Search(target, floor, std::max(m.expiry, least_expiry)));
  }
  std::vector<Option> trials;
  while (!open.empty()) {
    trials.resize(open.size());
    for_each_index(open.size(), [&](std::int64_t at) {
      const auto& [option, search] = open[at];
      Given given = book.given(option->element);
      given.volatility = search.volatility();
      trials[at] = *book.option(given, option->element);
    });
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

/// Many plain European options are solved together where their terms lie. They have a vega in closed form, so
/// this is Newton's method, on the same logarithms and inside the same bracket as `Search`.
std::optional<Array> solved_in_place(const Book& book, Columns market, const Operand& value) {
  Job job = book.job();
  job.type = float64;
  job.outputs.clear();
  std::ranges::copy_if(all_outputs, std::back_inserter(job.outputs),
                       [](const Output& output) { return among(output.name, "value vega"); });
  const ArrayOptions wide{float64, job.context.device()};
  const auto term = [&](const std::variant<double, Array>& column) {
    const auto* array = std::get_if<Array>(&column);
    return array != nullptr ? as_type(*array, float64) : full({}, std::get<double>(column), wide);
  };
  const Array sign = term(market.sign), spot = term(market.spot), strike = term(market.strike),
              expiry = term(market.expiry), target = broadcast_to(as_assigned(value, float64), book.shape());
  const Array asset = spot * exp(-term(market.yield) * expiry),
              cash = strike * exp(-term(market.rate) * expiry);
  const Array floor = maximum(sign * (asset - cash), 0), goal = log(target - floor);
  const Array at_floor =
      abs(target - floor) <= where(floor > 0, rounding_in(book.job().type) * (spot + strike), 0);
  const Array is_sought = !at_floor && target > floor && target < where(sign > 0, asset, cash);
  Array low = log(lowest_deviation / sqrt(expiry)), high = log(highest_deviation / sqrt(expiry));
  Array at = clip(std::log(first_guess), low + 1, high - 1), is_open = is_sought;
  evaluate(floor, goal, is_sought);

  for (int turn = 0; turn == 0 || any(is_open).item<bool>(); ++turn) {
    const Array volatility = exp(at);
    market.volatility = volatility;
    const std::vector<Array> prices = price_market(job, market, book.shape());
    if (prices.empty()) return {};
    const Array excess = maximum(prices[0] - floor, 0), miss = log(excess) - goal;
    low = where(miss < 0, at, low);
    high = where(miss < 0, high, at);
    const Array step = miss * excess / (prices[1] * volatility), next = at - step;
    const Array is_hit = abs(prices[0] - target) <= rounding_in(float64) / 4 * target;
    // After a step this short, the error is about its square.
    const Array is_last_step = abs(step) < 1e-8 && abs(miss) < 1e-3;
    const Array is_taken = is_last_step || (next > low && next < high && turn < 20);
    at = where(is_open && !is_hit, where(is_taken, next, (low + high) / 2), at);
    is_open = is_open && !is_hit && !is_last_step && high - low > 1e-13;
    evaluate(at, low, high, is_open);
  }
  return where(is_sought, exp(at), where(at_floor, 0.0, NAN)).astype(book.job().type);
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
  if (book.size() >= 1024 && book.job().widest() == float64) {
    const std::optional<Columns> market = market_of(book, contract, type, still);
    if (auto found = market ? solved_in_place(book, *market, value) : std::nullopt) return *std::move(found);
  }
  book.fetch();
  return book.prices([&](std::span<Option> options) { solve(book, options); }).at("value");
}

}  // namespace kernlink::finance
