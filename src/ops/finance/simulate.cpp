// A user's payoff. Its formulas are read into the graphs of expressions, so their text never reaches a
// compiler.
#include <algorithm>
#include <bit>

#include "array/formula.hpp"
#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/arrange.hpp"
#include "kernlink/create.hpp"
#include "lower/scalar_code.hpp"
#include "ops/axes.hpp"
#include "ops/finance/book.hpp"

namespace kernlink::finance {
namespace {

class PayoffWriter {
 public:
  PayoffWriter(const Job& job, const Payoff& payoff, DType type) : job_(job), type_(type) {
    constexpr std::size_t most = 32;
    if (payoff.state.size() > most || payoff.variables.size() > most)
      fail("{}: there are more than the limit of {} states or variables", job.name, most);
    for (const char* name : {"spot", "previous", "time", "step"}) declare(name, fmt::format("at_{}", name));
    declare("steps", "task.path.steps");
    for (const char* name : {"expiry", "rate"}) declare(name, fmt::format("task.{}", name));
    // The greeks move the spot, but not the start.
    declare("start", "task.variables[0]");
    for (std::size_t index = 0; index < payoff.variables.size(); ++index)
      declare(payoff.variables[index].first, fmt::format("task.variables[{}]", index + 1));

    std::string begin, update;
    for (std::size_t index = 0; index < payoff.state.size(); ++index) {
      begin += fmt::format("STATE({}) = {}; ", index, call(payoff.state[index].initial));
      declare(payoff.state[index].name, fmt::format("STATE({})", index));
    }
    for (std::size_t index = 0; index < payoff.state.size(); ++index)
      update += fmt::format("STATE({}) = {}; ", index, call(payoff.state[index].update));
    macros_ = fmt::format(
        "#define STATES {1}\n#define VARIABLES {2}\n#define BEGIN{0} {3}\n#define UPDATE{0} {4}\n#define "
        "PAYMENT{0} {5}\n",
        "(at_spot, at_previous, at_time, at_step)", payoff.state.size(), payoff.variables.size() + 1, begin,
        update, call(payoff.payment));
  }

  std::string definitions() const { return code_.definitions() + functions_ + macros_; }
  bool reads_path() const { return reads_path_; }

 private:
  void declare(const std::string& name, std::string spelling) {
    if (!is_identifier(name)) fail("{}: `{}` is not a name that a formula can use", job_.name, name);
    if (std::ranges::count(names_, name, &Book::Extra::first) > 0)
      fail("{}: the name `{}` is taken, and so cannot be another state's or variable's", job_.name, name);
    names_.emplace_back(name, stand_in(type_, job_.context));
    spellings_.push_back(std::move(spelling));
  }

  /// Defines the formula's function, and gives a call of it.
  std::string call(const std::string& formula) {
    const Array result = formula_result(job_.name, formula, names_);
    std::vector<Array> variables;
    std::vector<std::string> own_names;
    for (const auto& [name, value] : names_) {
      own_names.push_back(fmt::format("x{}", variables.size()));
      variables.push_back(*value.array());
    }
    const Formula function = formula_of(result, type_, variables, job_.name);
    std::vector<std::string> parameters{"int unused"}, arguments{"0"};
    for (const int variable : function.variables) {
      if (among(names_[variable].first, "spot previous")) reads_path_ = true;
      parameters.push_back("Real " + own_names[variable]);
      arguments.push_back(spellings_[variable]);
    }
    functions_ += fmt::format("KL_FUNCTION Real formula{}({}) {{\n{}}}\n", ++count_, join(parameters, ", "),
                              code_.body_of(function, own_names));
    return fmt::format("formula{}({})", count_, join(arguments, ", "));
  }

  const Job& job_;
  const DType type_;
  /// An array stands for each, and the kernel has a spelling for it.
  std::vector<Book::Extra> names_;
  std::vector<std::string> spellings_;
  ScalarCode code_;
  std::string functions_, macros_;
  int count_ = 0;
  bool reads_path_ = false;
};

std::vector<Option*> pointers_to(std::span<Option> options) {
  std::vector<Option*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), [](Option& option) { return &option; });
  return pointers;
}

}  // namespace

Prices simulate(const Payoff& payoff, const Terms& terms) {
  const Names no_type = "";
  Book book("finance.simulate", nullptr, no_type, terms, payoff.variables);
  book.fetch();
  const Job& job = book.job();
  const PayoffWriter writer(job, payoff, job.type);
  const auto variable = [&](std::int64_t element, std::int64_t index) {
    return index == 0 ? book.given(element).spot : book.extra(index - 1, element);
  };
  const OwnPayoff own{.definitions = writer.definitions(),
                      .widest_definitions = PayoffWriter(job, payoff, job.widest()).definitions(),
                      .is_random = writer.reads_path(),
                      .variable_count = std::ssize(payoff.variables) + 1,
                      .variable = variable};
  return book.prices([&](std::span<Option> options) {
    for (const Option& option : options) {
      for (std::size_t index = 0; index < payoff.variables.size(); ++index) {
        if (std::isnan(book.extra(index, option.element)))
          book.refuse({option.element, payoff.variables[index].first, "is NaN, but a variable is a number"});
      }
    }
    try {
      price_by_monte_carlo(job, pointers_to(options), &own);
    } catch (const detail::BadTerm& fault) {
      book.refuse(fault);
    }
  });
}

Array paths(const Terms& terms) {
  constexpr std::string_view name = "finance.paths";
  for (const Operand* setting : {&terms.steps, &terms.paths, &terms.seed}) {
    if (setting->array() != nullptr && setting->array()->ndim() > 0)
      fail("{}: `steps`, `paths` and `seed` are each one number", name);
  }
  const Names no_type = "";
  Book book(name, nullptr, no_type, terms);
  book.fetch();
  if (book.size() == 0) fail("{}: the terms have shape {}, which is empty", name, shape_text(book.shape()));
  std::vector<Option> options;
  options.reserve(book.size());
  for (std::int64_t element = 0; element < book.size(); ++element)
    options.push_back(*book.option(book.given(element), element));
  Shape shape = book.shape();
  shape.insert(shape.end(), {options[0].paths, options[0].steps + 1});
  const Array steps_first =
      part_along(simulated_paths(book.job(), pointers_to(options)), 2, Slice{0, options[0].paths});
  return transpose(steps_first, {0, 2, 1}).reshape(shape);
}

}  // namespace kernlink::finance
