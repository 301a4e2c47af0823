#pragma once

#include <array>
#include <optional>
#include <type_traits>

#include "base/convert.hpp"
#include "base/text.hpp"
#include "kernlink/detail/numpy_forms.hpp"
#include "kernlink/kernlink.hpp"

// Between the untyped values of Python and `kernlink eval`, and the types of the operations' declarations.
namespace kernlink::detail {

/// Such as "float32 of shape (2, 3)".
std::string described(const Value& value);
/// Such as "'left' or 'right'".
std::string choices_text(std::span<const std::string_view> choices);
/// The items of a list, or the entries along an array's first axis. None for anything else.
std::optional<std::vector<Value>> items_of(const Value& value);
/// The same, where an array is read to the host and its elements become numbers.
std::optional<std::vector<Value>> host_items_of(const Value& value);

/// `read` gives a value as a `T`, or none if it is of another kind. `wanted` says what would do.
template <class T>
struct Reader {
  static std::optional<T> read(const Value& value);
  static std::string wanted();
};

template <class T>
  requires std::is_arithmetic_v<T>
struct Reader<T> {
  static std::optional<T> read(const Value& value) {
    const std::optional<Scalar> number = Reader<Scalar>::read(value);
    T result{};
    return number && encode(*number, dtype_of<T>, &result) ? std::optional(result) : std::nullopt;
  }
  static std::string wanted() {
    if constexpr (std::is_same_v<T, bool>) return "True or False";
    return std::is_integral_v<T> ? "an integer" : "a real number";
  }
};

/// The words for an enumeration's values, in order. The generated code has one for each.
template <class T>
std::span<const std::string_view> words_of();

template <class T>
  requires std::is_enum_v<T>
struct Reader<T> {
  static std::optional<T> read(const Value& value) {
    const auto* text = std::get_if<std::string>(&value);
    const auto words = words_of<T>();
    for (std::size_t index = 0; text != nullptr && index < words.size(); ++index) {
      if (lowercase(words[index]) == lowercase(*text)) return static_cast<T>(index);
    }
    return {};
  }
  static std::string wanted() { return choices_text(words_of<T>()); }
};

template <class T>
struct Reader<std::optional<T>> {
  static std::optional<std::optional<T>> read(const Value& value) {
    if (value.is_none()) return std::optional<std::optional<T>>(std::in_place);
    if (auto inner = Reader<T>::read(value)) return inner;
    return {};
  }
  static std::string wanted() { return Reader<T>::wanted() + " or None"; }
};

/// One value stands for a list of just that.
template <class T>
struct Reader<std::vector<T>> {
  static std::optional<std::vector<T>> read(const Value& value) {
    const auto items = holds_arrays ? items_of(value) : host_items_of(value);
    if (!items && std::is_same_v<T, Array>) return {};
    std::vector<T> all;
    for (const Value& item : items ? std::span(*items) : std::span(&value, 1)) {
      std::optional<T> each = Reader<T>::read(item);
      if (!each) return {};
      all.push_back(*std::move(each));
    }
    return all;
  }
  static std::string wanted() {
    return std::is_same_v<T, Array> ? "a list of arrays" : Reader<T>::wanted() + " or a list of them";
  }

 private:
  static constexpr bool holds_arrays =
      std::is_same_v<T, Array> || std::is_same_v<T, Operand> || std::is_same_v<T, Value>;
};

template <class T, std::size_t count>
struct Reader<std::array<T, count>> {
  static std::optional<std::array<T, count>> read(const Value& value) {
    const auto all = Reader<std::vector<T>>::read(value);
    if (!all || all->size() != count) return {};
    std::array<T, count> result{};
    std::ranges::copy(*all, result.begin());
    return result;
  }
  static std::string wanted() { return std::to_string(count) + " items, each " + Reader<T>::wanted(); }
};

template <class T>
struct Reader<std::pair<T, T>> {
  static std::optional<std::pair<T, T>> read(const Value& value) {
    const auto both = Reader<std::array<T, 2>>::read(value);
    return both ? std::optional(std::pair(both->front(), both->back())) : std::nullopt;
  }
  static std::string wanted() { return Reader<std::array<T, 2>>::wanted(); }
};

/// The first alternative that fits.
template <class... Kinds>
struct Reader<std::variant<Kinds...>> {
  static std::optional<std::variant<Kinds...>> read(const Value& value) {
    std::optional<std::variant<Kinds...>> result;
    const auto fits = [&]<class T>(std::optional<T> each) {
      if (each) result.emplace(std::in_place_type<T>, *std::move(each));
      return result.has_value();
    };
    (fits(Reader<Kinds>::read(value)) || ...);
    return result;
  }
  static std::string wanted() { return join(std::array{Reader<Kinds>::wanted()...}, ", or "); }
};

// values.cpp defines these.
#define KERNLINK_READER(Type)                                 \
  template <>                                                 \
  std::optional<Type> Reader<Type>::read(const Value& value); \
  template <>                                                 \
  std::string Reader<Type>::wanted();
KERNLINK_READER(Value)
KERNLINK_READER(Array)
KERNLINK_READER(Operand)
KERNLINK_READER(Scalar)
KERNLINK_READER(std::string)
KERNLINK_READER(std::string_view)
KERNLINK_READER(DType)
KERNLINK_READER(Device)
KERNLINK_READER(Axes)
KERNLINK_READER(Pick)
KERNLINK_READER(std::vector<Pick>)
KERNLINK_READER(Blocks)
KERNLINK_READER(std::vector<PadWidth>)
KERNLINK_READER(std::vector<PadValues>)
KERNLINK_READER(image::Padding)
KERNLINK_READER(image::PerAxis)
KERNLINK_READER(image::FilterAxes)
KERNLINK_READER(sparse::CsrArray)
KERNLINK_READER(random::Generator)
KERNLINK_READER(Texture)
#undef KERNLINK_READER

// An operation's result as a value. The generated code adds each struct of results.

inline Value value_of(Value value) { return value; }
inline Value value_of(Array array) { return array; }
inline Value value_of(Scalar number) { return number; }
inline Value value_of(Table table) { return table; }
inline Value value_of(DType type) { return type; }
inline Value value_of(const sparse::CsrArray& array) { return array; }
inline Value value_of(const random::Generator& generator) { return generator; }
template <Element T>
Value value_of(T number) {
  return Scalar(number);
}
inline Value value_of(const std::pair<Array, Array>& both) { return List{{both.first, both.second}}; }
template <class T>
Value value_of(const std::vector<T>& all, bool is_tuple = true) {
  List list{.is_tuple = is_tuple};
  for (const T& each : all) list.items.push_back(value_of(each));
  return list;
}

}  // namespace kernlink::detail
