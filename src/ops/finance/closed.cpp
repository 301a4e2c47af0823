#include <fmt/format.h>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "kernlink/create.hpp"
#include "ops/finance/formulas.hpp"
#include "ops/finance/methods.hpp"

namespace kernlink::finance {
namespace {

using Column = std::variant<double, Array>;
constexpr std::size_t field_count = model_fields<double>.size();

#define FIELDS field_count
#include "ops/finance/closed_arguments.kl"
#undef FIELDS

/// How a kernel gets a field. Zeros and ones are built in, which spares a plain option most of the work.
constexpr char as_zero = '0', as_one = '1', as_number = 'n', as_array = 'a';

/// The outputs as a formula of the model's fields. A greek is a derivative by a nudge: one more variable,
/// which moves the model along an `Axis`, and is then set to 0.
Formula traced(const Job& job, Route route, const std::string& sources, DType type) {
  std::vector<Array> variables;
  Model<Array> model;
  std::map<int, double> built_in, nudges;
  for (int index = 0; index < std::ssize(sources); ++index) {
    model.*model_fields<Array>[index].member = variables.emplace_back(stand_in(type, job.context));
    if (sources[index] == as_zero) built_in[index] = 0;
    if (sources[index] == as_one) built_in[index] = 1;
  }
  const auto nudge_of = [](Axis axis) { return static_cast<int>(field_count) + axis; };
  for (const Axis axis : {in_nothing, in_volatility, in_rate, in_time}) {
    const Array& nudge = variables.emplace_back(stand_in(type, job.context));
    nudges[nudge_of(axis)] = 0;
    if (axis == in_nothing) model.spot = model.spot + nudge;
    model = model.moved(axis, nudge, route == Route::geometric);
  }
  const Formula value = formula_of(model.scale * closed_form(route, model), type, variables, job.name);

  std::vector<std::vector<int>> greeks;
  for (const auto& [name, axis, order] : job.outputs) {
    std::vector<int>& by = greeks.emplace_back(std::max(order, 0), nudge_of(in_nothing));
    if (axis != in_nothing) by.push_back(nudge_of(axis));
    // A closed form's error is 0, as is a derivative by no variable.
    if (order < 0) by.push_back(ir::none);
  }
  return ir::simplified(ir::derivatives_of(ir::simplified(value, built_in), greeks, own_chain_rules()),
                        nudges);
}

/// The functions that the formula calls, and closed.kl's macros for the terms, their limits and the formula.
std::string formula_code(const Job& job, Route route, const std::string& sources, DType type) {
  std::vector<std::string> names, uses;
  std::string terms;
  for (std::size_t index = 0; index < field_count; ++index) {
    const std::string& name = names.emplace_back(model_fields<double>[index].name);
    if (sources[index] == as_array) {
      terms += fmt::format("const Real {0} = {0}s[at]; ", name);
    } else {
      terms += fmt::format("const Real {} = args.numbers[{}].value; ", name, index);
    }
  }
  for (const Output& output : job.outputs)
    uses.push_back(fmt::format("{}s[at] = {}", output.name, output.name == "value" ? "VALUE" : ""));
  ScalarCode scalar_code;
  std::string formula = scalar_code.body_of(traced(job, route, sources, type), names, uses);
  std::erase(formula, '\n');
  std::string code =
      fmt::format("{}#define TERMS {}\n#define FORMULA {}\n", scalar_code.definitions(), terms, formula);
  for (const auto& [macro, limit] : {std::pair("LEAST_PRICE", least_price),
                                     {"MOST_PRICE", most_price},
                                     {"LEAST_EXPIRY", least_expiry},
                                     {"MOST_EXPIRY", most_expiry},
                                     {"LEAST_VARIANCE", least_deviation * least_deviation},
                                     {"MOST_VARIANCE", most_deviation * most_deviation},
                                     {"MOST_GROWTH", most_growth}})
    code += fmt::format("#define {} {:a}\n", macro, limit);
  return code;
}

std::string cached_formula_code(const Job& job, Route route, const std::string& sources, DType type) {
  struct Cache {
    Mutex mutex;
    std::map<std::tuple<Route, std::int64_t, std::string>, std::string> code;
  }& cache = immortal<Cache>();
  std::string signature = sources;
  for (const Output& output : job.outputs) signature += output.name;
  const std::tuple key(route, type.size(), std::move(signature));
  Lock lock(cache.mutex);
  if (const auto found = cache.code.find(key); found != cache.code.end()) return found->second;
  // Recording the formula may run the program's pending work, which other threads should not wait for.
  lock.unlock();
  std::string code = formula_code(job, route, sources, type);
  lock.lock();
  if (cache.code.size() > 256) cache.code.clear();
  return cache.code[key] = std::move(code);
}

/// With `irregular`, it also sets that where a term is not an ordinary European option's.
std::vector<Array> evaluated(const Job& job, Route route, const Model<Column>& terms, const Shape& shape,
                             DType type, const Array* irregular) {
  const int group = job.context.work_shape().group;
  ClosedArguments arguments{element_count(shape), group == 1 ? 2048 : 8 * group};
  std::string sources, parameters;
  std::vector<Builtin::Buffer> buffers;
  for (const auto& [name, member] : model_fields<Column>) {
    const std::size_t index = sources.size();
    if (const auto* array = std::get_if<Array>(&(terms.*member))) {
      sources += as_array;
      buffers.push_back({*array});
      parameters += fmt::format("KL_GLOBAL const Real* KL_RESTRICT {}s, ", name);
    } else {
      const double number = std::get<double>(terms.*member);
      // The market's terms are never built in, so that their values cause no compiles.
      const bool folds = name == "yield" ? number == 0 : index >= market_fields;
      sources += folds && number == 0 ? as_zero : folds && number == 1 ? as_one : as_number;
      arguments.numbers[index] = bits_of(nearest(number, type), type);
    }
  }
  std::vector<Array> results;
  for (const Output& output : job.outputs) {
    buffers.push_back({results.emplace_back(View::fresh(type, shape, &job.context)), Access::overwrite});
    parameters += fmt::format("KL_GLOBAL Real* KL_RESTRICT {}s, ", output.name);
  }
  if (irregular != nullptr) {
    buffers.push_back({*irregular, Access::write});
    parameters += "KL_GLOBAL int* irregular, ";
  }
  Builtin(job.context, job.name, "ops/finance/closed.kl", group)
      .define("Real", type)
      .define("LIGHT", route == Route::european && job.outputs.size() == 1 && job.outputs[0].name == "value")
      .define("FIELDS", field_count)
      .define("CHECKS", irregular != nullptr)
      .spell("BUFFERS", parameters)
      .add(cached_formula_code(job, route, sources, type))
      .launch(divided_up(arguments.count, arguments.span), buffers, arguments);
  return results;
}

/// The fields that a formula reads, beyond the common ones.
std::string_view own_fields(Route route) {
  if (route == Route::european) return "";
  if (route == Route::geometric) return "count lead dated past share accrual";
  return route < Route::lookback ? "level side other rebate bound lean" : "side other bound";
}

}  // namespace

std::vector<Array> price_ordinary(const Job& job, const Model<Column>& terms, const Shape& shape,
                                  const Array& irregular) {
  return evaluated(job, Route::european, terms, shape, job.type, &irregular);
}

void price_by_formula(const Job& job, Options options) {
  const Route route = options[0]->route;
  Model<Column> terms;
  std::vector<double> values(options.size());
  for (std::size_t index = 0; index < field_count; ++index) {
    const auto& [name, member] = model_fields<double>[index];
    if (index >= common_fields && own_fields(route).find(name) == std::string_view::npos) continue;
    std::ranges::transform(options, values.begin(),
                           [&](const Option* option) { return option->model.*member; });
    terms.*model_fields<Column>[index].member = job.table(values, job.widest());
  }
  const std::vector<Array> results =
      evaluated(job, route, terms, {std::ssize(options)}, job.widest(), nullptr);
  for (std::size_t index = 0; index < results.size(); ++index) {
    const auto& [name, axis, order] = job.outputs[index];
    results[index].get(values);
    for (std::size_t at = 0; order >= 0 && at < values.size(); ++at)
      options[at]->jets[axis][order] = values[at];
  }
}

}  // namespace kernlink::finance
