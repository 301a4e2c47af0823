#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <kernlink/detail/book.hpp>

#include "host_data.hpp"

namespace binding {
namespace {

namespace finance = kl::finance;

/// Reads the arguments of one of finance.py's functions, which passes them all by name.
class FinanceCall {
 public:
  FinanceCall(std::string_view operation, const nb::dict& arguments)
      : inputs(operation), arguments_(arguments) {
    for (const auto& [name, member] : kl::detail::named_terms()) {
      if (const nb::object value = given(name); !value.is_none())
        terms.*member = inputs.operand(python("finance", "_numbers")(name, value));
    }
    if (!given("method").is_none()) terms.method = names("method");
    if (!given("outputs").is_none()) terms.outputs = names("outputs").values;
    if (!given("dtype").is_none()) terms.dtype = type_of(given("dtype"));
    if (!given("device").is_none()) terms.device = device_of(given("device"));
  }

  nb::object given(std::string_view name) const { return arguments_.get(text(name), nb::none()); }

  finance::Names names(const char* argument) const {
    if (nb::isinstance<nb::str>(given(argument))) return nb::cast<std::string>(given(argument));
    auto [values, shape] = nb::cast<std::pair<std::vector<std::string>, kl::Shape>>(
        python("finance", "_names")(given(argument)));
    return {std::move(values), std::move(shape)};
  }

  /// In the order that they were asked for.
  nb::dict results(const finance::Prices& prices) const {
    nb::dict results;
    for (const std::string& output : terms.outputs) {
      const nb::object name = text(output).attr("lower")();
      results[name] = inputs.result([&array = prices.at(nb::cast<std::string>(name))] { return array; });
    }
    return results;
  }

  Inputs inputs;
  finance::Terms terms;

 private:
  const nb::dict& arguments_;
};

}  // namespace

void bind_finance(nb::module_& module) {
  module.def("_price", [](const nb::dict& arguments) {
    const FinanceCall call("finance.price", arguments);
    const finance::Names contract = call.names("contract"), type = call.names("type");
    return call.results(unlocked([&] { return finance::price(contract, type, call.terms); }));
  });
  module.def("_implied_volatility", [](const nb::dict& arguments) {
    FinanceCall call("finance.implied_volatility", arguments);
    const finance::Names contract = call.names("contract"), type = call.names("type");
    const kl::Operand value = call.inputs.operand(call.given("value"));
    return call.inputs.result([&] { return finance::implied_volatility(contract, type, value, call.terms); });
  });
  module.def("_simulate", [](const nb::dict& arguments, const std::string& payment,
                             const std::vector<std::tuple<std::string, std::string, std::string>>& state,
                             const nb::dict& variables) {
    FinanceCall call("finance.simulate", arguments);
    finance::Payoff payoff{payment};
    for (const auto& [name, initial, update] : state) payoff.state.push_back({name, initial, update});
    for (const auto& [name, value] : variables) {
      payoff.variables.emplace_back(nb::str(name).c_str(),
                                    call.inputs.operand(python("finance", "_numbers")(name, value)));
    }
    return call.results(unlocked([&] { return finance::simulate(payoff, call.terms); }));
  });
  module.def("_paths", [](const nb::dict& arguments) {
    const FinanceCall call("finance.paths", arguments);
    return call.inputs.result([&] { return finance::paths(call.terms); });
  });
}

}  // namespace binding
