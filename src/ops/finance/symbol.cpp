#include "ops/finance/symbol.hpp"

#include <fmt/format.h>

#include "ops/finance/model.hpp"

namespace kernlink::finance {
namespace {

using Kind = Tape::Kind;
/// The normal density at 0.
constexpr double peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

double computed(Kind kind, double a, double b) {
  switch (kind) {
    case Kind::add: return a + b;
    case Kind::subtract: return a - b;
    case Kind::multiply: return a * b;
    case Kind::reciprocal: return 1 / a;
    case Kind::exp: return std::exp(a);
    case Kind::log: return std::log(a);
    case Kind::rsqrt: return rsqrt(a);
    case Kind::ndtr: return ndtr(a);
    default: return std::exp(a) * ndtr(b);
  }
}

}  // namespace

Symbol operator+(const Symbol& a, const Symbol& b) { return Tape::apply(Kind::add, a, b); }
Symbol operator-(const Symbol& a, const Symbol& b) { return Tape::apply(Kind::subtract, a, b); }
Symbol operator*(const Symbol& a, const Symbol& b) { return Tape::apply(Kind::multiply, a, b); }
Symbol operator/(const Symbol& a, const Symbol& b) { return a * Tape::apply(Kind::reciprocal, b); }
Symbol operator-(const Symbol& a) { return -1 * a; }
Symbol exp(const Symbol& a) { return Tape::apply(Kind::exp, a); }
Symbol log(const Symbol& a) { return Tape::apply(Kind::log, a); }
Symbol rsqrt(const Symbol& a) { return Tape::apply(Kind::rsqrt, a); }
Symbol ndtr(const Symbol& a) { return ndtr(a, exp(-0.5 * (a * a))); }
Symbol ndtr(const Symbol& a, const Symbol& bell) { return Tape::apply(Kind::ndtr, a, bell); }
Symbol exp_ndtr(const Symbol& a, const Symbol& b) { return Tape::apply(Kind::exp_ndtr, a, b); }
Symbol exp_density(const Symbol& a, const Symbol& b) { return peak * exp(a - 0.5 * (b * b)); }

Symbol Tape::leaf(Kind kind, std::string_view name) {
  steps_.push_back({kind, {}, {}, name});
  return {this, static_cast<int>(steps_.size()) - 1};
}

Symbol Tape::apply(Kind kind, const Symbol& a, const Symbol& b) {
  Tape* const tape = a.tape != nullptr ? a.tape : b.tape;
  if (tape == nullptr) return computed(kind, a.number, b.number);
  // A number comes last.
  if ((kind == Kind::add || kind == Kind::multiply) && a.step < b.step) return apply(kind, b, a);
  if ((kind == Kind::add || kind == Kind::subtract) && b.is(0)) return a;
  if (kind == Kind::multiply && (b.is(0) || b.is(1))) return b.is(0) ? b : a;
  const auto [found, is_new] = tape->recorded_.try_emplace({kind, a.step, a.number, b.step, b.number},
                                                           static_cast<int>(tape->steps_.size()));
  if (is_new) tape->steps_.push_back({kind, a, b});
  return {tape, found->second};
}

Symbol Tape::slope(const Symbol& of, const Symbol& nudge) {
  if (of.tape == nullptr) return 0;
  if (const auto found = slopes_.find({of.step, nudge.step}); found != slopes_.end()) return found->second;
  const Step step = steps_[of.step];
  const Symbol &a = step.a, &b = step.b, da = slope(a, nudge), db = slope(b, nudge);
  const auto rule = [&]() -> Symbol {
    switch (step.kind) {
      case Kind::add: return da + db;
      case Kind::subtract: return da - db;
      case Kind::multiply: return da * b + a * db;
      case Kind::reciprocal: return -(da * of) * of;
      case Kind::exp: return of * da;
      case Kind::log: return da / a;
      case Kind::rsqrt: return -0.5 * (da * of * of) * of;
      case Kind::ndtr: return peak * b * da;
      case Kind::exp_ndtr: return of * da + exp_density(a, b) * db;
      default: return of.step == nudge.step ? 1 : 0;
    }
  };
  return slopes_[{of.step, nudge.step}] = rule();
}

Symbol Tape::without_nudges(const Symbol& symbol, std::map<int, Symbol>& done) {
  if (symbol.tape == nullptr) return symbol;
  if (const auto found = done.find(symbol.step); found != done.end()) return found->second;
  const Step step = steps_[symbol.step];
  if (step.kind == Kind::input || step.kind == Kind::nudge) return step.kind == Kind::input ? symbol : 0;
  const Symbol a = without_nudges(step.a, done), b = without_nudges(step.b, done);
  return done[symbol.step] = apply(step.kind, a, b);
}

std::string Tape::written(const Symbol& symbol, std::vector<bool>& done, std::string& code) const {
  if (symbol.tape == nullptr) return fmt::format("NUMBER({:a})", symbol.number);
  const Step& step = steps_[symbol.step];
  if (step.kind == Kind::input) return std::string(step.name);
  if (!done[symbol.step]) {
    constexpr std::array forms{
        "",         "",         "{0} + {1}",  "{0} - {1}",           "{0} * {1}",         "1 / {0}",
        "exp({0})", "log({0})", "rsqrt({0})", "ndtr_with({0}, {1})", "exp_ndtr({0}, {1})"};
    const std::string a = written(step.a, done, code), b = written(step.b, done, code);
    code += fmt::format("const Real v{} = {}; ", symbol.step,
                        fmt::format(fmt::runtime(forms[static_cast<std::size_t>(step.kind)]), a, b));
    done[symbol.step] = true;
  }
  return fmt::format("v{}", symbol.step);
}

std::string Tape::code(std::span<const std::pair<std::string, Symbol>> targets) {
  std::map<int, Symbol> settled;
  std::vector<bool> done;
  std::string code;
  for (const auto& [target, symbol] : targets) {
    const Symbol value = without_nudges(symbol, settled);
    done.resize(steps_.size());
    const std::string name = written(value, done, code);
    code += fmt::format("{}({}); ", target, name);
  }
  return code;
}

}  // namespace kernlink::finance
