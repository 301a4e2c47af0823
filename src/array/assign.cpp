// Writing an expression into an array that exists.
#include <algorithm>

#include "array/apply.hpp"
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
  if (given.shape != out.shape && broadcast_shapes(out.shape, given.shape, operation) != out.shape) {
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
  if (is_aliased || given.storage == out.storage) value = converted_lazily(value, value.dtype(), operation);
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

void require_same_kind(DType result, DType target, std::string_view operation) {
  const auto kind = [](DType of) { return 2 * Operator::category(of) + (of.is_signed_integer() ? 1 : 0); };
  if (kind(result) > kind(target)) {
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

void Array::assign(const Operand& value) const {
  const View& out = View::of(*this, "assign");
  const Operand target(*this);
  Context* home = common_home({&target, &value}, "assign");
  if (const Scalar* number = value.scalar()) return fill(out, *number, home);
  write(out, without_leading_ones(*value.array(), out.shape.size()), home, "assign");
}

void detail::write_in_place(const Array& target, std::string_view name, const Array& result) {
  require_same_kind(result.dtype(), target.dtype(), name);
  target.assign(result);
}

void detail::update(const Array& target, std::string_view name, const Operand& other) {
  const OneStatement statement;
  Array result = call(name, std::array{Operand(target), other});
  require_same_kind(result.dtype(), target.dtype(), name);
  if (replace_under_mask(target, result)) return;
  const View& out = View::of(target, name);
  Context* home = View::of(result, name).home();
  write(out, std::move(result), home, name);
}

}  // namespace kernlink
