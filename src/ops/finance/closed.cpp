#include <fmt/format.h>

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

std::string formula_code(Route route, const std::string& sources, std::span<const Output> outputs) {
  Tape tape;
  Model<Symbol> model;
  for (std::size_t index = 0; index < field_count; ++index) {
    const auto& [name, member] = model_fields<Symbol>[index];
    model.*member = sources[index] == as_zero ? 0 : sources[index] == as_one ? 1 : tape.input(name);
  }
  const std::array nudges{tape.nudge(), tape.nudge(), tape.nudge(), tape.nudge()};
  model.spot = model.spot + nudges[in_nothing];
  for (const Axis axis : {in_volatility, in_rate, in_time})
    model = model.moved(axis, nudges[axis], route == Route::geometric);

  const Symbol value = model.scale * closed_form(route, model);
  std::vector<std::pair<std::string, Symbol>> targets;
  for (const auto& [name, axis, order] : outputs) {
    Symbol result = order < 0 ? 0 : value;
    for (int taken = 0; taken < order; ++taken) result = tape.slope(result, nudges[in_nothing]);
    targets.emplace_back(fmt::format("{}s[at] = {}", name, name == "value" ? "VALUE" : ""),
                         axis == in_nothing ? result : tape.slope(result, nudges[axis]));
  }
  return tape.code(targets);
}

std::string cached_formula_code(Route route, const std::string& sources, std::span<const Output> outputs) {
  struct Cache {
    Mutex mutex;
    std::map<std::pair<Route, std::string>, std::string> code;
  }& cache = immortal<Cache>();
  std::pair key(route, sources);
  for (const Output& output : outputs) key.second += output.name;
  const Lock lock(cache.mutex);
  if (cache.code.size() > 256) cache.code.clear();
  std::string& code = cache.code[key];
  if (code.empty()) code = formula_code(route, sources, outputs);
  return code;
}

/// With `irregular`, it also sets that where a term is not an ordinary European option's.
std::vector<Array> evaluated(const Job& job, Route route, const Model<Column>& terms, const Shape& shape,
                             DType type, const Array* irregular) {
  const int group = job.context.work_shape().group;
  ClosedArguments arguments{element_count(shape), group == 1 ? 2048 : 8 * group};
  std::string sources, parameters, declarations;
  std::vector<Builtin::Buffer> buffers;
  for (const auto& [name, member] : model_fields<Column>) {
    const std::size_t index = sources.size();
    if (const auto* array = std::get_if<Array>(&(terms.*member))) {
      sources += as_array;
      buffers.push_back({*array});
      parameters += fmt::format("KL_GLOBAL const Real* KL_RESTRICT {}s, ", name);
      declarations += fmt::format("const Real {0} = {0}s[at]; ", name);
    } else {
      const double number = std::get<double>(terms.*member);
      // The market's terms are never built in, so that their values cause no compiles.
      const bool folds = name == "yield" ? number == 0 : index >= market_fields;
      sources += folds && number == 0 ? as_zero : folds && number == 1 ? as_one : as_number;
      arguments.numbers[index] = bits_of(nearest(number, type), type);
      declarations += fmt::format("const Real {} = args.numbers[{}].value; ", name, index);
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
  Builtin kernel(job.context, job.name, "ops/finance/closed.kl", group);
  for (const auto& [macro, limit] : {std::pair("LEAST_PRICE", least_price),
                                     {"MOST_PRICE", most_price},
                                     {"LEAST_EXPIRY", least_expiry},
                                     {"MOST_EXPIRY", most_expiry},
                                     {"LEAST_VARIANCE", least_deviation * least_deviation},
                                     {"MOST_VARIANCE", most_deviation * most_deviation},
                                     {"MOST_GROWTH", most_growth}})
    kernel.spell(macro, fmt::format("{:a}", limit));
  kernel.define("Real", type)
      .define("LIGHT", route == Route::european && job.outputs.size() == 1 && job.outputs[0].name == "value")
      .define("FIELDS", field_count)
      .define("CHECKS", irregular != nullptr)
      .spell("BUFFERS", parameters)
      .spell("TERMS", declarations)
      .spell("FORMULA", cached_formula_code(route, sources, job.outputs))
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
