// Times one call of the wide benchmark from C++, and prints the seconds that it takes.
//
//   kernlink_everyday DEVICE RESULT.npy CALL NAME=FILE.npy... NAME=EXPRESSION...
//
// The call is parsed once, so a time has the operations and one look-up of each one's name. The status is 2
// for a call that `kernlink eval` could not spell.
#include <iostream>
#include <kernlink/kernlink.hpp>

#include "evaluator.hpp"
#include "timing.hpp"

namespace {

namespace kl = kernlink;

cli::Expression parsed(const std::string& text, const cli::Variables& variables) {
  std::vector<std::string> names;
  for (const auto& [name, value] : variables) names.push_back(name);
  return {text, names};
}

std::vector<kl::Array> arrays_in(const kl::detail::Value& value) {
  const auto* list = std::get_if<kl::detail::List>(&value);
  if (list == nullptr) return {cli::array_in(value)};
  std::vector<kl::Array> arrays;
  for (const kl::detail::Value& item : list->items)
    std::ranges::copy(arrays_in(item), std::back_inserter(arrays));
  return arrays;
}

cli::Variables variables_of(std::span<const std::string> definitions) {
  cli::Variables variables;
  for (const std::string& definition : definitions) {
    const std::size_t sign = definition.find('=');
    const std::string text = definition.substr(sign + 1);
    kl::detail::Value value = text.ends_with(".npy") ? kl::read(text).copy_to_device()
                                                     : parsed(text, variables).evaluate(variables);
    variables[definition.substr(0, sign)] = std::move(value);
  }
  return variables;
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  kl::set_default_device(arguments.at(0));
  const std::string& result_path = arguments.at(1);
  const std::string& text = arguments.at(2);
  const cli::Variables variables = variables_of(std::span(arguments).subspan(3));
  const cli::Expression call = parsed(text, variables);
  kl::write(result_path, arrays_in(call.evaluate(variables)).at(0));

  const auto work = [&] {
    kl::evaluate(arrays_in(call.evaluate(variables)));
    kl::synchronize();
  };
  std::vector<double> times;
  for (double spent = 0; spent < 100 || times.size() < 3;)
    spent += times.emplace_back(bench::milliseconds(work));
  std::cout << std::ranges::min(times) / 1e3 << '\n';
} catch (const kl::ArgumentError& error) {
  std::cerr << error.what() << '\n';
  return 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
