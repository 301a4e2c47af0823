#pragma once

#include <optional>

#include "base/error.hpp"
#include "kernlink/detail/operations.hpp"

namespace kernlink::detail {

/// The values of one call, by name. Each reading throws ArgumentError for a value of another kind.
class Arguments {
 public:
  Arguments(const Operation& operation, std::span<const std::optional<Value>> values)
      : operation_(operation), values_(values) {}

  std::string_view name() const { return operation_.name; }
  bool has(std::string_view name) const { return !std::holds_alternative<std::monostate>((*this)[name]); }
  /// Whether None was given, which otherwise counts as giving nothing.
  bool is_none(std::string_view name) const;
  const Value& operator[](std::string_view name) const;

  /// `T` is one of those that arguments.cpp lists.
  template <class T>
  T get(std::string_view name) const;
  template <class T>
  std::optional<T> maybe(std::string_view name) const {
    return has(name) ? std::optional<T>(get<T>(name)) : std::nullopt;
  }
  /// The position of a name among `choices`, in any letter case, or none.
  std::optional<std::size_t> choice(std::string_view name,
                                    std::initializer_list<std::string_view> choices) const;

 private:
  const std::optional<Value>& entry(std::string_view name) const;
  [[noreturn]] void refuse(std::string_view name, std::string_view wanted) const;
  template <class T>
  std::vector<T> numbers(std::string_view name, std::string_view wanted) const;

  const Operation& operation_;
  const std::span<const std::optional<Value>> values_;
};

}  // namespace kernlink::detail
