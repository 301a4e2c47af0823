// Writing an expression into an array that exists.
#include <algorithm>

#include "array/apply.hpp"
#include "array/direct.hpp"
#include "array/lazy.hpp"
#include "array/masked.hpp"
#include "array/recorder.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/detail/numpy_rules.hpp"

namespace kernlink {
namespace {

/// Whether `value` is computed from other storage that lies over some of `target`'s memory.
bool reads_alias_of(const Array& value, const Storage& target) {
  if (!target.shared()) return false;
  return std::ranges::any_of(recorder::sources_of(*View::of(value, {}).storage),
                             [&](const auto& source) { return source->aliases(target); });
}

/// Records the write. `value` is let go first, so that a temporary need not be stored.
void write(const View& out, Array value, Context* home, std::string_view operation) {
  const View& given = View::of(value, operation);
  require_castable(given.dtype, out.dtype, operation);
  if (given.shape != out.shape && !stretches(given.shape, out.shape)) {
    broadcast_shapes(out.shape, given.shape, operation);
    fail("{}: a value of shape {} does not fit an array of shape {}", operation, shape_text(given.shape),
         shape_text(out.shape));
  }
  if (given.dtype.width() != 1 && given.dtype.width() != out.dtype.width()) {
    fail("{}: a value of {} does not fit an array of {}", operation,
         out.dtype.component().vector(given.dtype.width()).name(), out.dtype.name());
  }
  if (out.size == 0) return;
  given.storage->require_values(operation);
  out.require_distinct(operation);
  out.storage->require_writable(operation);
  // Python's `a[1:] += b` ends by assigning that view to itself.
  if (given.same_elements(out)) return;
  Context& context = home != nullptr ? *home : settled_home(value, operation);
  if (const DeviceMemory& own = out.storage->settle_on(context); &own != &context)
    fail_mixed_devices(operation, context, own);

  // The scheduler stores this copy only where it overlaps the target. It cannot see aliases.
  const OneStatement statement;
  const bool is_aliased = reads_alias_of(value, *out.storage);
  if (is_aliased || (given.storage == out.storage && out.size > 1))
    value = converted_lazily(value, value.dtype(), operation);
  if (is_aliased) evaluate(value);
  Recording recording(ir::Statement::Kind::map, nullptr, out.shape, out.dtype.width(), operation);
  recording.read(View::of(value, operation), out.dtype);
  value = {};
  recording.update(context, out);
}

void fill(const View& out, const Scalar& number, Context* home) {
  const auto bytes = number_bytes(number, out.dtype);
  if (!bytes)
    fail<OverflowError>("assign: {} cannot hold the value {}", out.dtype.name(), scalar_text(number));
  if (out.size == 0) return;
  out.require_distinct("assign");
  out.storage->require_writable("assign");
  out.storage->settle_on(home != nullptr ? *home : recorder::likely_home(*out.storage));
  Recording(ir::Statement::Kind::map, nullptr, out.shape, out.dtype.width(), "assign")
      .number(*bytes, out.dtype)
      .update(*out.home(), out);
}

/// `target` is a view of so many elements of `storage`, or a `Row` of one.
template <class Target>
bool assign_directly(const Target& target, const Storage* storage, std::int64_t count, DType type,
                     const Operand& value) {
  direct::RowStatement statement(nullptr, type);
  if (const Scalar* number = value.scalar()) {
    const auto bytes = number_bytes(*number, type);
    if (!bytes) return false;
    statement.number(*bytes, type);
  } else {
    if (View::selection_of(*value.array()) != nullptr) return false;
    const View& given = View::of(*value.array(), "assign");
    if ((given.storage.get() == storage && count > 1) || (given.dtype.is_complex() && !type.is_complex()))
      return false;
    statement.read(given, type);
  }
  return statement.update(target);
}

/// The view of `target`, if a function of it and `other` can be written there with no copy between.
const View* view_to_update(const Array& target, const Operand& other) {
  if (View::selection_of(target) != nullptr) return nullptr;
  const View& out = View::of(target, "an update");
  if (out.home() == nullptr || out.storage->shared() || out.storage->read_only()) return nullptr;
  if (const Array* array = other.array()) {
    if (View::selection_of(*array) != nullptr) return nullptr;
    const View& given = View::of(*array, "an update");
    if (given.storage == out.storage && !given.same_elements(out)) return nullptr;
  }
  return &out;
}

void require_same_kind(DType result, DType target, std::string_view operation) {
  if (kind_rank(result) > kind_rank(target)) {
    fail("{}: the result is {}, which cannot be written in place into {}; convert with astype first",
         operation, result.name(), target.name());
  }
}

}  // namespace

Array without_leading_ones(const Array& value, std::size_t rank) {
  const Shape& shape = value.shape();
  std::vector<Index> first_entries;
  while (shape.size() - first_entries.size() > rank && shape[first_entries.size()] == 1)
    first_entries.emplace_back(0);
  return first_entries.empty() ? value : value.slice(first_entries);
}

void assign_where(const Array& target, const Array& mask, const Array& value) {
  constexpr std::string_view name = "assign";
  const View& out = View::of(target, name);
  require_castable(value.dtype(), out.dtype, name);
  if (out.size == 0) return;
  out.storage->require_writable(name);
  Context& context = settled_home(std::array{target, mask, value}, name);
  // The scheduler stores these copies only where they overlap the target. It cannot see aliases.
  const OneStatement statement;
  const auto copy_of = [&](const Array& operand) {
    Array copy = converted_lazily(operand, operand.dtype(), name);
    if (reads_alias_of(copy, *out.storage)) evaluate(copy);
    return copy;
  };
  Recording recording(ir::Statement::Kind::map, &operators::where, out.shape, out.dtype.width(), name);
  recording.read(View::of(copy_of(mask), name), bool_).read(View::of(copy_of(value), name), out.dtype);
  recording.read(out, out.dtype).update(context, out);
}

void assign_to(const View& target, const Operand& value) {
  if (target.size <= most_interpreted_elements &&
      assign_directly(target, target.storage.get(), target.size, target.dtype, value))
    return;
  if (const Scalar* number = value.scalar()) return fill(target, *number, target.home());
  const View& given = View::of(*value.array(), "assign");
  Context* home = target.home() != nullptr ? target.home() : given.home();
  if (home != nullptr) {
    target.storage->settle_on(*home);
    if (const DeviceMemory& own = given.storage->settle_on(*home); &own != home)
      fail_mixed_devices("assign", *home, own);
  }
  write(target, without_leading_ones(*value.array(), target.shape.size()), home, "assign");
}

bool direct::assign(const Row& element, const Operand& value) {
  return assign_directly(element, element.storage, 1, element.type, value);
}

void Array::assign(const Operand& value) const { assign_to(View::of(*this, "assign"), value); }

void detail::write_in_place(const Array& target, std::string_view name, const Array& result) {
  require_same_kind(result.dtype(), target.dtype(), name);
  target.assign(result);
}

void detail::update(const Array& target, std::string_view name, const Operand& other) {
  const OneStatement statement;
  const Operator* function = find_operator(name);
  const Operand own(target);
  Array result = function != nullptr && function->arity == 2
                     ? apply_operator(*function, {&own, &other}, view_to_update(target, other))
                     : call(name, std::array{own, other});
  if (View::is_empty_handle(result)) return;
  require_same_kind(result.dtype(), target.dtype(), name);
  if (replace_under_mask(target, result)) return;
  const View& out = View::of(target, name);
  Context* home = View::of(result, name).home();
  write(out, std::move(result), home, name);
}

}  // namespace kernlink
