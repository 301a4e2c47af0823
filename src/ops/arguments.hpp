#pragma once

#include <optional>

#include "ops/values.hpp"

namespace kernlink::detail {

/// The values of one call, by the positions of their formals. The code that scripts/declarations writes reads
/// them.
class Arguments {
 public:
  Arguments(const Operation& operation, std::span<const std::optional<Value>> values)
      : operation_(operation), values_(values) {}

  /// None counts as nothing.
  bool has(std::size_t position) const { return values_[position] && !values_[position]->is_none(); }
  template <class T>
  bool holds(std::size_t position) const {
    return values_[position] && std::holds_alternative<T>(*values_[position]);
  }

  /// The value of a required formal. Throws ArgumentError for one of another kind.
  template <class T>
  [[gnu::noinline]] T get(std::size_t position) const {
    std::optional<T> value = Reader<T>::read(values_[position].value());
    if (!value) refuse(position, Reader<T>::wanted());
    return *std::move(value);
  }
  /// Replaces a default with what was given. None replaces it only if it is optional.
  template <class T>
  [[gnu::noinline]] void read(std::size_t position, T& setting) const {
    if (has(position)) setting = get<T>(position);
  }
  template <class T>
  [[gnu::noinline]] void read(std::size_t position, std::optional<T>& setting) const {
    if (values_[position]) setting = has(position) ? std::optional(get<T>(position)) : std::nullopt;
  }

  // NumPy's keywords that mean the same for every operation.

  /// Checks one that changes nothing here. `choices` are parted by spaces.
  void require_choice(std::size_t position, std::string_view choices) const;
  /// `result`, laid out in the `order` at this position.
  Value ordered(std::size_t position, Value result) const;
  /// `result`, or the `out` at this position once it is written there.
  Value written(std::size_t position, Value result) const;
  /// The size of a random draw is by default that of its `out`.
  void read_size_of(std::size_t position, std::optional<Shape>& size) const;

 private:
  [[noreturn]] void refuse(std::size_t position, std::string_view wanted) const;

  const Operation& operation_;
  const std::span<const std::optional<Value>> values_;
};

}  // namespace kernlink::detail
