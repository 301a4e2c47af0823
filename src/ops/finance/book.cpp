#include "ops/finance/book.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "array/lazy.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/progress.hpp"
#include "base/text.hpp"
#include "kernlink/create.hpp"

namespace kernlink::finance {
namespace {

std::vector<Book::Extra> operands_of(const Terms& terms, std::span<const Book::Extra> extras) {
  std::vector<Book::Extra> operands;
  operands.reserve(given_terms.size() + extras.size());
  for (const auto& [name, member] : detail::named_terms()) operands.emplace_back(name, terms.*member);
  operands.insert(operands.end(), extras.begin(), extras.end());
  return operands;
}

Job job_for(std::string_view name, const Terms& terms, std::span<const Book::Extra> operands) {
  std::vector<Array> arrays;
  std::int64_t widest_float = 0;
  for (const auto& [term, operand] : operands) {
    const Array* array = operand.array();
    const DType type = array != nullptr ? View::of(*array, name).dtype : float64;
    if (type.is_complex() || type.width() > 1 ||
        (array == nullptr && std::holds_alternative<std::complex<double>>(operand.scalar()->value())))
      fail("{}: `{}` must hold real numbers", name, term);
    if (array == nullptr) continue;
    arrays.push_back(*array);
    if (type.is_floating()) widest_float = std::max(widest_float, type.size());
  }
  if (terms.device || arrays.empty()) arrays.push_back(View::fresh(uint8, {0}, &Context::of(terms.device)));
  std::ranges::reverse(arrays);
  Context& context = settled_home(arrays, name);

  const DType type =
      terms.dtype ? resolve_type(*terms.dtype, Precision::automatic, &context)
                  : supported_type(widest_float == 2 || widest_float == 4 ? float32 : float64, &context);
  if (type != float32 && type != supported_type(float64, &context))
    fail("{}: `dtype` is {}, but must be float32 or, where the device has it, float64", name, type.name());
  Job job{context, name, {}, type};
  std::vector<std::string_view> names(all_outputs.size());
  std::ranges::transform(all_outputs, names.begin(), &Output::name);
  std::array<bool, all_outputs.size()> wanted{};
  for (const std::string& output : terms.outputs)
    wanted[choice_of(output, names, fmt::format("{}: each of `outputs`", name))] = true;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index]) job.outputs.push_back(all_outputs[index]);
  }
  if (job.outputs.empty()) fail("{}: `outputs` is empty", name);
  return job;
}

}  // namespace

std::int64_t Job::at_a_time(std::int64_t bytes, std::int64_t most) const {
  // Processes that share paths must take the same steps, whatever their devices.
  return detail::PathShare::current() != nullptr
             ? most
             : std::clamp<std::int64_t>(context.limit() / (2 * bytes), 1, most);
}

Array Job::table(std::span<const double> values, DType as, bool upload) const {
  const std::vector<float> narrow(values.begin(), as == float32 ? values.end() : values.begin());
  const HostView data = as == float32 ? HostView(narrow) : HostView(values);
  return upload ? uploaded(context, data, name) : load(data, {.device = context.device()});
}

Book::Book(std::string_view name, const Names* contract, const Names& type, const Terms& terms,
           std::span<const Extra> extras)
    : contract_(contract),
      type_(type),
      method_(terms.method),
      operands_(operands_of(terms, extras)),
      job_(job_for(name, terms, operands_)) {
  const auto include = [&](std::string_view term, const Shape& shape) {
    if (!shape.empty()) shape_ = broadcast_shapes(shape_, shape, fmt::format("{}: with `{}`", name, term));
  };
  for (const auto& [term, names] : {std::pair("contract", contract), {"type", &type}, {"method", &method_}}) {
    if (names == nullptr) continue;
    if (checked_size(names->shape, uint8) != std::ssize(names->values))
      fail("{}: `{}` has {} names, but shape {}", name, term, names->values.size(), shape_text(names->shape));
    include(term, names->shape);
  }
  for (const auto& [term, operand] : operands_) {
    if (operand.array() != nullptr) include(term, operand.array()->shape());
  }
  checked_size(shape_, float64);
}

std::int64_t Book::place_in(const Shape& own, std::int64_t element) const {
  if (own.empty() || own == shape_) return own.empty() ? 0 : element;
  std::int64_t place = 0, stride = 1;
  for (auto extent = own.rbegin(), whole = shape_.rbegin(); extent != own.rend(); ++extent, ++whole) {
    if (*extent > 1) place += element % *whole * stride;
    element /= *whole;
    stride *= *extent;
  }
  return place;
}

void Book::fetch() {
  for (const auto& [term, operand] : operands_) {
    const std::size_t column = values_.size();
    auto& values =
        values_.emplace_back(operand.array() != nullptr ? operand.array()->get<double>() : std::vector{0.0});
    if (operand.array() == nullptr) encode(*operand.scalar(), float64, values.data());
    if (column >= given_terms.size()) continue;
    if (values.size() == 1) common_.*given_terms[column] = values[0];
    if (values.size() != 1) varying_.push_back(column);
  }
}

double Book::number(std::size_t column, std::int64_t element) const {
  const std::vector<double>& values = values_[column];
  return values[values.size() == 1 ? 0 : place_in(operands_[column].second.array()->shape(), element)];
}

Given Book::given(std::int64_t element) const {
  const auto name_in = [&](const Names& names) -> std::string_view {
    return names.values[place_in(names.shape, element)];
  };
  Given given = common_;
  if (contract_ != nullptr) given.contract = name_in(*contract_);
  given.type = name_in(type_);
  given.method = name_in(method_);
  for (const std::size_t column : varying_) given.*given_terms[column] = number(column, element);
  return given;
}

std::optional<Option> Book::option(const Given& given, std::int64_t element,
                                   std::vector<detail::BadTerm>* bad) const {
  try {
    Option option = option_of(given);
    option.element = element;
    return option;
  } catch (const detail::BadTerm& fault) {
    if (bad != nullptr) {
      bad->push_back({element, fault.term, fault.problem});
      return {};
    }
    refuse({element, fault.term, fault.problem});
  }
}

void Book::refuse(const detail::BadTerm& fault) const {
  Shape place = shape_;
  std::int64_t element = fault.element;
  for (auto extent = place.rbegin(); extent != place.rend(); ++extent)
    *extent = std::exchange(element, element / *extent) % *extent;
  const std::string where = place.empty() ? "" : fmt::format("at [{}], ", fmt::join(place, ", "));
  fail("{}: {}`{}` {}", job_.name, where, fault.term, fault.problem);
}

std::span<Option> Book::read_block(std::span<Option> options, std::int64_t first,
                                   std::vector<detail::BadTerm>* bad) const {
  std::atomic<bool> sound = true;
  for_each_index(options.size(), [&](std::int64_t at) {
    try {
      options[at] = option_of(given(first + at));
      options[at].element = first + at;
    } catch (const detail::BadTerm&) {
      sound = false;
    }
  });
  if (sound) return options;
  // Faults are reported in order.
  std::size_t count = 0;
  for (std::int64_t element = first; element < first + std::ssize(options); ++element) {
    if (const auto each = option(given(element), element, bad)) options[count++] = *each;
  }
  return options.first(count);
}

Prices Book::prices(const std::function<void(std::span<Option>)>& method,
                    std::vector<detail::BadTerm>* bad) const {
  // The most that an option needs is for the trees of six scenarios at once.
  const std::int64_t block = job_.at_a_time(3072, 1 << 15);
  std::vector<std::vector<double>> results(job_.outputs.size(), std::vector<double>(size(), not_given));
  const Scratch<Option> room(std::min(block, size()));
  for (std::int64_t first = 0; first < size(); first += block) {
    const std::span<Option> options = read_block(room.first(std::min(block, size() - first)), first, bad);
    method(options);
    for_each_index(options.size(), [&](std::int64_t at) {
      // Adding 0 takes the sign from a zero.
      for (std::size_t index = 0; index < results.size(); ++index)
        results[index][options[at].element] = job_.outputs[index].of(options[at]) + 0.0;
    });
    report_progress(job_.name, first / block + 1, divided_up(size(), block));
  }
  const bool upload = size() * 8 <= job_.context.limit() / 4;
  Prices prices;
  for (std::size_t index = 0; index < results.size(); ++index)
    prices.emplace(job_.outputs[index].name,
                   job_.table(std::exchange(results[index], {}), job_.type, upload).reshape(shape_));
  return prices;
}

}  // namespace kernlink::finance
