#include "array/facts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "array/recorder.hpp"
#include "base/convert.hpp"

namespace kernlink {

/// Each is about all of a storage, read as one type. The recorder's lock guards them.
struct Facts {
  std::uint64_t version;
  DType type;
  std::optional<Bounds> bounds = {};
  std::optional<Array> positions = {};
};

Bounds bounds_of_type(DType type) {
  if (type == bool_) return {0, 1};
  const WideInteger values = WideInteger{1} << (8 * type.size());
  return type.is_signed_integer() ? Bounds{-values / 2, values / 2 - 1} : Bounds{0, values - 1};
}

namespace {

const Facts* facts_about(const Storage& storage, DType type) {
  const Facts* facts = storage.deferred.facts.get();
  const bool hold = facts != nullptr && facts->type == type && facts->version == storage.deferred.version;
  return hold && !storage.shared() ? facts : nullptr;
}

void remember(const Array& array, Facts facts) {
  const View& view = View::of(array, {});
  if (!view.whole() || view.storage->shared()) return;
  auto replaced = std::make_shared<const Facts>(std::move(facts));
  recorder::inspect([&] { view.storage->deferred.facts.swap(replaced); });
}

/// Interval arithmetic. None where the function has no rule here.
std::optional<Bounds> bounds_of_function(const Operator* function, std::span<const Bounds> of) {
  const Bounds& a = of[0];
  if (function == nullptr) return a;
  if (function == &operators::abs) return Bounds{0, std::max(-a.low, a.high)};
  if (of.size() < 2) return {};
  const Bounds& b = of[1];
  if (function == &operators::add) return Bounds{a.low + b.low, a.high + b.high};
  if (function == &operators::subtract) return Bounds{a.low - b.high, a.high - b.low};
  if (function == &operators::minimum) return Bounds{std::min(a.low, b.low), std::min(a.high, b.high)};
  if (function == &operators::maximum) return Bounds{std::max(a.low, b.low), std::max(a.high, b.high)};
  if (function == &operators::remainder && b.low > 0) return Bounds{0, b.high - 1};
  if (function == &operators::bitwise_and && b.low >= 0) return Bounds{0, b.high};
  if (function == &operators::floor_divide && a.low >= 0 && b.low > 0)
    return Bounds{a.low / b.high, a.high / b.low};
  if (function == &operators::multiply && std::max(a.high, b.high) <= INT64_MAX) {
    const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return Bounds{low, high};
  }
  if (function == &operators::where) return Bounds{std::min(b.low, of[2].low), std::max(b.high, of[2].high)};
  if (function == &operators::clip)
    return Bounds{std::min(std::max(a.low, b.low), of[2].low),
                  std::min(std::max(a.high, b.high), of[2].high)};
  return {};
}

/// Follows pending definitions for a limited number of steps.
class BoundsFinder {
 public:
  Bounds of_storage(const Storage& storage, DType type) {
    const Bounds widest = bounds_of_type(type);
    if (const Facts* facts = facts_about(storage, type); facts != nullptr && facts->bounds) {
      // A pending reader may be of the version before a pending update.
      if (storage.deferred.writes == (definition_of(storage) != nullptr ? 1 : 0)) return *facts->bounds;
    }
    const Recorded* definition = definition_of(storage);
    if (definition == nullptr || storage.deferred.writes > 1 || --steps_left_ < 0) return widest;
    const ir::Statement& statement = definition->statement;
    if (statement.target.type != type || statement.kind == ir::Statement::Kind::reduce) return widest;

    SmallVector<Bounds, 3> operands;
    const std::size_t count = statement.kind == ir::Statement::Kind::gather ? 1 : statement.operands.size();
    for (std::size_t slot = 0; slot < count; ++slot) {
      const DType converted = statement.operands[slot].converted;
      if (Operator::category(converted) > 1) return widest;
      operands.push_back(unless_wrapped(of_operand(*definition, slot), converted));
    }
    return unless_wrapped(bounds_of_function(statement.function, {operands.data(), operands.size()}), type);
  }

 private:
  static Bounds unless_wrapped(const std::optional<Bounds>& bounds, DType type) {
    const Bounds widest = bounds_of_type(type);
    return bounds && bounds->lie_within(widest) ? *bounds : widest;
  }

  std::optional<Bounds> of_operand(const Recorded& definition, std::size_t slot) {
    const ir::Operand& operand = definition.statement.operands[slot];
    // A conversion to bool does not truncate.
    if (operand.map.type.is_floating() && definition.inputs[slot] && operand.converted != bool_)
      return of_floats(*definition.inputs[slot], operand.map.type);
    if (Operator::category(operand.map.type) > 1) return {};
    if (operand.kind == ir::Operand::Kind::buffer)
      return of_storage(*definition.inputs[slot], operand.map.type);
    if (operand.kind == ir::Operand::Kind::number) {
      const WideInteger value = wide_integer(decode(operand.number.data(), operand.converted));
      return Bounds{value, value};
    }
    Bounds bounds{operand.map.offset, operand.map.offset};
    for (std::size_t axis = 0; axis < operand.map.strides.size(); ++axis) {
      const WideInteger reach =
          WideInteger{operand.map.strides[axis]} * (definition.statement.shape[axis] - 1);
      (reach < 0 ? bounds.low : bounds.high) += reach;
    }
    return bounds;
  }

  /// For floats that are clipped to two numbers, and perhaps rounded down, once they are truncated. NaN
  /// becomes 0.
  std::optional<Bounds> of_floats(const Storage& storage, DType type) {
    const Recorded* definition = definition_of(storage);
    if (definition == nullptr || storage.deferred.writes > 1 || --steps_left_ < 0) return {};
    const ir::Statement& statement = definition->statement;
    if (statement.target.type != type) return {};
    if (statement.function == &operators::floor && definition->inputs[0] &&
        statement.operands[0].map.type == type)
      return of_floats(*definition->inputs[0], type);
    if (statement.function != &operators::clip) return {};
    Bounds bounds{0, 0};
    for (const ir::Operand& limit : {statement.operands[1], statement.operands[2]}) {
      double value = 0;
      if (limit.kind != ir::Operand::Kind::number) return {};
      encode(decode(limit.number.data(), register_type(type)), float64, &value);
      if (!(std::abs(value) < 0x1p62)) return {};
      bounds = {std::min(bounds.low, static_cast<WideInteger>(std::floor(value))),
                std::max(bounds.high, static_cast<WideInteger>(value))};
    }
    return bounds;
  }

  int steps_left_ = 64;
};

/// Adds the words for what the statement at `place` in the program reads from `storage`. Returns false if
/// that has been written since.
bool add_words(std::vector<std::int64_t>& words, const Storage& storage, std::uint64_t place, int depth) {
  if (storage.deferred.last_update >= place || storage.shared()) return false;
  const Recorded* definition = definition_of(storage);
  if (definition == nullptr || storage.deferred.writes > 1 || depth == 0 || definition->call) {
    words.insert(words.end(), {-1, static_cast<std::int64_t>(storage.id()),
                               static_cast<std::int64_t>(storage.deferred.version.load())});
    return true;
  }
  const ir::Statement& statement = definition->statement;
  const auto add = [&](auto... values) { words.insert(words.end(), {static_cast<std::int64_t>(values)...}); };
  add(statement.kind, reinterpret_cast<std::intptr_t>(statement.function), statement.target.type.kind(),
      statement.reduced.first, statement.reduced.end, statement.shape.size(), statement.operands.size());
  words.insert(words.end(), statement.shape.begin(), statement.shape.end());
  for (std::size_t slot = 0; slot < statement.operands.size(); ++slot) {
    const ir::Operand& operand = statement.operands[slot];
    const auto number = std::bit_cast<std::array<std::int64_t, 2>>(operand.number);
    add(operand.kind, operand.map.type.kind(), operand.converted.kind(), operand.map.offset, operand.step,
        number[0], number[1]);
    words.insert(words.end(), operand.map.strides.begin(), operand.map.strides.end());
    const Storage* input = definition->inputs[slot].get();
    if (input != nullptr && !add_words(words, *input, definition->sequence, depth - 1)) return false;
  }
  return true;
}

}  // namespace

WideInteger wide_integer(const Scalar& integer) {
  if (const auto* large = std::get_if<std::uint64_t>(&integer.value())) return *large;
  if (const auto* truth = std::get_if<bool>(&integer.value())) return *truth ? 1 : 0;
  return std::get<std::int64_t>(integer.value());
}

Bounds known_bounds(const Array& integers) {
  const View& view = View::of(integers, {});
  Bounds bounds{};
  recorder::inspect([&] { bounds = BoundsFinder().of_storage(*view.storage, view.dtype); });
  return bounds;
}

std::optional<Bounds> bounds_on_host(const Array& integers) {
  // In the time that the host reads more, a device that has them could be waited for.
  constexpr std::int64_t most_elements = 1 << 16;
  const View& view = View::of(integers, {});
  const bool is_on_host = !view.storage->pending() && view.storage->statuses().first == Status::synchronized;
  if (!is_on_host || view.size > most_elements || view.dtype == uint64) return {};
  const auto [low, high] = std::ranges::minmax(integers.get<std::int64_t>());
  return Bounds{low, high};
}

std::uint64_t version_of(const Array& array) { return View::of(array, {}).storage->deferred.version; }

void remember_bounds(const Array& integers, const Bounds& bounds, std::uint64_t version) {
  remember(integers, {.version = version, .type = integers.dtype(), .bounds = bounds});
}

std::vector<std::int64_t> expression_of(const Array& array) {
  constexpr int depth = 3;
  const View& view = View::of(array, {});
  std::vector<std::int64_t> words{view.offset, std::ssize(view.shape)};
  words.reserve(128);
  words.insert(words.end(), view.shape.begin(), view.shape.end());
  words.insert(words.end(), view.strides.begin(), view.strides.end());
  recorder::inspect([&] {
    if (!add_words(words, *view.storage, UINT64_MAX, depth)) words.clear();
  });
  return words;
}

std::optional<Array> known_positions(const Array& mask) {
  const View& view = View::of(mask, {});
  std::optional<Array> positions;
  recorder::inspect([&] {
    if (const Facts* facts = facts_about(*view.storage, view.dtype); facts != nullptr && view.whole())
      positions = facts->positions;
  });
  return positions;
}

void remember_positions(const Array& mask, const Array& positions, std::uint64_t version) {
  // They live as long as the mask, and may be eight times its size.
  constexpr std::int64_t most_bytes = 64 << 20;
  if (positions.nbytes() <= most_bytes)
    remember(mask, {.version = version, .type = mask.dtype(), .positions = positions});
}

}  // namespace kernlink
