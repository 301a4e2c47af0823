#pragma once

#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

// Formulas that record themselves, so that they can be differentiated and written as a kernel's code.
namespace kernlink::finance {

class Tape;

/// A number, or a step on a tape.
struct Symbol {
  Symbol(double number = 0) : number(number) {}
  Symbol(Tape* tape, int step) : tape(tape), step(step) {}

  bool is(double value) const { return tape == nullptr && number == value; }

  double number = 0;
  Tape* tape = nullptr;
  int step = -1;
};

Symbol operator+(const Symbol& a, const Symbol& b);
Symbol operator-(const Symbol& a, const Symbol& b);
Symbol operator*(const Symbol& a, const Symbol& b);
Symbol operator/(const Symbol& a, const Symbol& b);
Symbol operator-(const Symbol& a);
Symbol exp(const Symbol& a);
Symbol log(const Symbol& a);
Symbol rsqrt(const Symbol& a);
Symbol ndtr(const Symbol& a);
Symbol ndtr(const Symbol& a, const Symbol& bell);
/// exp(a) * ndtr(b), where the first may overflow and the second underflow.
Symbol exp_ndtr(const Symbol& a, const Symbol& b);
/// exp(a) times the normal density at b.
Symbol exp_density(const Symbol& a, const Symbol& b);

/// Equal steps are recorded once, and those on numbers are done at once.
class Tape {
 public:
  enum class Kind { input, nudge, add, subtract, multiply, reciprocal, exp, log, rsqrt, ndtr, exp_ndtr };

  /// The kernel's variable of that name.
  Symbol input(std::string_view name) { return leaf(Kind::input, name); }
  /// A zero to differentiate by.
  Symbol nudge() { return leaf(Kind::nudge, {}); }
  static Symbol apply(Kind kind, const Symbol& a, const Symbol& b = {});

  Symbol slope(const Symbol& of, const Symbol& nudge);
  /// One line of statements, which sets each of `targets` to its symbol.
  std::string code(std::span<const std::pair<std::string, Symbol>> targets);

 private:
  struct Step {
    Kind kind;
    Symbol a, b;
    std::string_view name = {};
  };
  Symbol leaf(Kind kind, std::string_view name);
  Symbol without_nudges(const Symbol& symbol, std::map<int, Symbol>& done);
  std::string written(const Symbol& symbol, std::vector<bool>& done, std::string& code) const;

  std::vector<Step> steps_;
  std::map<std::tuple<Kind, int, double, int, double>, int> recorded_;
  std::map<std::pair<int, int>, Symbol> slopes_;
};

}  // namespace kernlink::finance
