// Writing an expression into an array that exists.
#include <algorithm>

#include "array/apply.hpp"
#include "array/execute.hpp"
#include "array/lazy.hpp"
#include "base/error.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "kernlink/detail/numpy_rules.hpp"

namespace kernlink {
namespace {

/// Writes `term`, which has `target`'s component type, or returns false if it has stopped holding.
bool write(const Array& target, Term term, Context* home, std::string_view operation) {
  NodePtr& value = term.node;
  const View& out = View::of(target, operation);
  if (broadcast_shapes(out.shape, value->shape, operation) != out.shape) {
    fail("{}: a value of shape {} does not fit an array of shape {}", operation, shape_text(value->shape),
         shape_text(out.shape));
  }
  if (value->dtype.width() != 1 && value->dtype.width() != out.dtype.width()) {
    fail("{}: a value of {} does not fit an array of {}", operation, value->dtype.name(), out.dtype.name());
  }
  if (out.size == 0) return true;
  out.require_distinct(operation);
  Context& context = context_for(*value, home);
  // An element may be replaced by a function of itself. Any other overlap needs all to be read first.
  const auto overlaps = [&](const Graph::Step& step) {
    const auto& view = step.node->view;
    return view &&
           (view->storage == out.storage ? !view->same_elements(out) : view->storage->aliases(*out.storage));
  };
  if (std::ranges::any_of(Graph(*value).steps, overlaps)) value = stored(context, value);
  const bool covers_all = out.nbytes() == out.storage->nbytes();
  return store(context, out, covers_all ? Access::overwrite : Access::write, term);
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

void Array::assign(const Operand& value) const {
  const View& out = View::of(*this, "assign");
  const Operand target(*this);
  Context* home = common_home({&target, &value}, "assign");
  if (const Scalar* number = value.scalar()) {
    NodePtr constant = constant_node(*number, out.dtype.component());
    if (!constant) fail("assign: {} cannot hold the value {}", out.dtype.name(), scalar_text(*number));
    write(*this, {std::move(constant)}, home, "assign");
    return;
  }
  const Array source = without_leading_ones(*value.array(), out.shape.size());
  while (!write(*this, cast_of(source, out.dtype, "assign"), home, "assign")) {
  }
}

void detail::write_in_place(const Array& target, std::string_view name, const Array& result) {
  require_same_kind(result.dtype(), target.dtype(), name);
  target.assign(result);
}

void detail::update(const Array& target, std::string_view name, const Operand& other) {
  const DType type = View::of(target, name).dtype;
  evaluate(target);
  const OneStatement statement;
  while (true) {
    const Storage* premise = other.array() != nullptr ? term_of(*other.array(), name).premise : nullptr;
    Array result = call(name, std::array{Operand(target), other});
    require_same_kind(result.dtype(), type, name);
    const NodePtr node = cast_of(result, type, name).node;
    Context* home = View::of(result, name).home();
    // With its handle gone, the result is not a reader that must be stored before the write.
    result = {};
    if (write(target, {node, premise}, home, name)) return;
  }
}

}  // namespace kernlink
