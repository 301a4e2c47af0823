#include "ops/values.hpp"

#include <fmt/format.h>

#include <cmath>

#include "ops/compose.hpp"

namespace kernlink::detail {
namespace {

template <class T>
std::optional<T> held(const Value& value) {
  const T* own = std::get_if<T>(&value);
  return own != nullptr ? std::optional(*own) : std::nullopt;
}

/// The numbers of nested lists in row-major order, and their shape. False if anything else is among them, or
/// if they are ragged.
bool collect_numbers(const Value& value, std::size_t depth, Shape& shape, std::vector<Scalar>& numbers) {
  if (const auto* number = std::get_if<Scalar>(&value)) {
    numbers.push_back(*number);
    return depth == shape.size();
  }
  const auto* list = std::get_if<List>(&value);
  if (list == nullptr) return false;
  if (depth == shape.size() && numbers.empty()) shape.push_back(std::ssize(list->items));
  if (depth >= shape.size() || shape[depth] != std::ssize(list->items)) return false;
  return std::ranges::all_of(
      list->items, [&](const Value& item) { return collect_numbers(item, depth + 1, shape, numbers); });
}

/// NumPy's ways to give a number for each end of each axis: one for all, a pair, or a pair for each axis.
template <class Ends, class T>
std::optional<std::vector<Ends>> ends_of_axes(const Value& value) {
  const auto rows = Reader<std::vector<std::vector<T>>>::read(value);
  if (!rows) return {};
  if (const auto row = Reader<std::vector<T>>::read(value); row && row->size() == 2)
    return std::vector{Ends{row->front(), row->back()}};
  std::vector<Ends> ends;
  for (const std::vector<T>& row : *rows) {
    if (row.empty() || row.size() > 2) return {};
    ends.push_back({row.front(), row.back()});
  }
  return ends;
}

}  // namespace

std::string described(const Value& value) {
  if (const auto* array = std::get_if<Array>(&value))
    return fmt::format("{} of shape {}", array->dtype().name(), shape_text(array->shape()));
  if (const auto* number = std::get_if<Scalar>(&value)) return scalar_text(*number);
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("'{}'", *text);
  if (std::holds_alternative<Table>(value)) return "a table";
  if (const auto* list = std::get_if<List>(&value)) {
    if (list->items.size() > 8) return fmt::format("a list of {} items", list->items.size());
    std::vector<std::string> items;
    std::ranges::transform(list->items, std::back_inserter(items), described);
    return fmt::format("[{}]", join(items, ", "));
  }
  constexpr std::array others{
      "None", "", "", "", "a type", "a slice", "...", "", "a sparse array", "a generator", "a texture"};
  return others.at(value.index());
}

std::string choices_text(std::span<const std::string_view> choices) {
  return fmt::format("'{}'", fmt::join(choices, "' or '"));
}

std::optional<std::vector<Value>> items_of(const Value& value) {
  if (const auto* list = std::get_if<List>(&value)) return list->items;
  const auto* array = std::get_if<Array>(&value);
  if (array == nullptr || array->ndim() == 0) return {};
  const std::vector<Array> entries = unstack(*array);
  return std::vector<Value>(entries.begin(), entries.end());
}

std::optional<std::vector<Value>> host_items_of(const Value& value) {
  const auto* array = std::get_if<Array>(&value);
  if (array == nullptr || array->ndim() != 1 || array->dtype().width() > 1) return items_of(value);
  const HostArray row = array->get();
  std::vector<Value> numbers;
  numbers.reserve(row.size());
  for (std::int64_t index = 0; index < row.size(); ++index)
    numbers.emplace_back(
        decode(static_cast<const std::byte*>(row.data()) + index * row.dtype().size(), row.dtype()));
  return numbers;
}

Array array_of(const Value& value, std::string_view operation) {
  if (const auto* array = std::get_if<Array>(&value)) return *array;
  if (const auto* number = std::get_if<Scalar>(&value)) return full({}, *number);
  const auto* list = std::get_if<List>(&value);
  if (list == nullptr) fail("{}: an array or a number is needed, not {}", operation, described(value));
  Shape shape;
  if (std::vector<Scalar> numbers; collect_numbers(value, 0, shape, numbers)) {
    DType type = numbers.empty() ? float64 : bool_;
    for (const Scalar& number : numbers) type = result_type(type, number.dtype());
    HostArray all(type, shape);
    for (std::size_t index = 0; index < numbers.size(); ++index)
      encode(numbers[index], type, static_cast<std::byte*>(all.data()) + index * type.size());
    return load(std::move(all));
  }
  std::vector<Array> rows;
  for (const Value& item : list->items) {
    rows.push_back(array_of(item, operation));
    if (rows.back().shape() != rows[0].shape())
      fail("{}: the list is ragged: its rows differ in length", operation);
  }
  return stack(rows);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNLINK_READER(Type, words)   \
  template <>                          \
  std::string Reader<Type>::wanted() { \
    return words;                      \
  }                                    \
  template <>                          \
  std::optional<Type> Reader<Type>::read(const Value& value)
// NOLINTEND(bugprone-macro-parentheses)

KERNLINK_READER(Value, "anything") { return value; }
KERNLINK_READER(std::string, "a name") { return held<std::string>(value); }
KERNLINK_READER(sparse::CsrArray, "a sparse array") { return held<sparse::CsrArray>(value); }
KERNLINK_READER(random::Generator, "a generator") { return held<random::Generator>(value); }
KERNLINK_READER(Texture, "a texture") { return held<Texture>(value); }

KERNLINK_READER(std::string_view, "text") {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? std::optional<std::string_view>(*text) : std::nullopt;
}

KERNLINK_READER(Array, "an array") {
  const bool is_data = std::holds_alternative<Array>(value) || std::holds_alternative<Scalar>(value) ||
                       std::holds_alternative<List>(value);
  return is_data ? std::optional(array_of(value, "an argument")) : std::nullopt;
}

KERNLINK_READER(Operand, "an array or a number") {
  if (const auto* number = std::get_if<Scalar>(&value)) return *number;
  return Reader<Array>::read(value);
}

KERNLINK_READER(Scalar, "a number") {
  const auto* array = std::get_if<Array>(&value);
  if (array != nullptr && array->ndim() == 0 && array->dtype().width() == 1) return array->item();
  return held<Scalar>(value);
}

KERNLINK_READER(DType, "a type") {
  if (const auto* name = std::get_if<std::string>(&value)) return DType(*name);
  if (const auto* array = std::get_if<Array>(&value)) return array->dtype();
  return held<DType>(value);
}

KERNLINK_READER(Device, "a device") {
  const auto* name = std::get_if<std::string>(&value);
  return name != nullptr ? std::optional(Device(*name)) : std::nullopt;
}

KERNLINK_READER(Axes, "an integer or a list of them") {
  if (value.is_none()) return Axes();
  return Reader<std::vector<int>>::read(value);
}

KERNLINK_READER(Pick, "an integer, a slice, None, or an array of integers or bool") {
  if (value.is_none()) return NewAxis{};
  if (const auto* slice = std::get_if<Slice>(&value)) return *slice;
  const auto operand = Reader<Operand>::read(value);
  if (!operand) return {};
  const Array* array = operand->array();
  if (dtype_in(*operand) == bool_ || (array != nullptr && array->ndim() > 0)) return as_array(*operand);
  return dtype_in(*operand).is_integer() ? Reader<std::int64_t>::read(value) : std::nullopt;
}

/// A tuple has a pick for each axis, while a list is one array of positions.
KERNLINK_READER(std::vector<Pick>, "an index") {
  const auto* list = std::get_if<List>(&value);
  std::vector<Pick> picks;
  for (const Value& item :
       list != nullptr && list->is_tuple ? std::span(list->items) : std::span(&value, 1)) {
    const auto pick = Reader<Pick>::read(item);
    if (!pick) return {};
    picks.push_back(*pick);
  }
  return picks;
}

KERNLINK_READER(Blocks, "nested lists of arrays") {
  const auto* list = std::get_if<List>(&value);
  if (list == nullptr) return Reader<Array>::read(value);
  const auto parts = Reader<std::vector<Blocks>>::read(value);
  return parts ? std::optional(Blocks(*parts)) : std::nullopt;
}

KERNLINK_READER(std::vector<PadWidth>, "an integer, a pair of them, or a pair for each axis") {
  return ends_of_axes<PadWidth, std::int64_t>(value);
}

KERNLINK_READER(std::vector<PadValues>, "a number, a pair of them, or a pair for each axis") {
  return ends_of_axes<PadValues, Scalar>(value);
}

KERNLINK_READER(image::Padding, "a name or a number") {
  if (const auto* name = std::get_if<std::string>(&value)) return *name;
  return Reader<Scalar>::read(value);
}

KERNLINK_READER(image::PerAxis, "a number, or one for each axis (a mask is given as mask=)") {
  if (value.is_none()) return {};
  const auto given = Reader<std::vector<std::optional<double>>>::read(value);
  if (!given) return {};
  // An image's spacing has None for an axis that has no size.
  std::vector<double> values(given->size());
  std::ranges::transform(*given, values.begin(),
                         [](std::optional<double> each) { return each.value_or(NAN); });
  return values;
}

KERNLINK_READER(image::FilterAxes, "the positions or the names of at least one axis") {
  image::FilterAxes axes;
  axes.names = held<std::string>(value).value_or("");
  axes.positions = Reader<std::vector<int>>::read(value).value_or(std::vector<int>());
  return axes.is_default() ? std::nullopt : std::optional(axes);
}

#undef KERNLINK_READER

}  // namespace kernlink::detail
