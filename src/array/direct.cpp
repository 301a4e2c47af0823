#include "array/direct.hpp"

#include <cstring>

#include "base/settings.hpp"
#include "base/shape.hpp"

namespace kernlink::direct {
namespace {

bool find_inputs(QuickGate& gate, Command& command, const Inputs& inputs) {
  if (!gate.is_open()) return false;
  for (std::size_t slot = 0; slot < command.operand_count; ++slot) {
    if (inputs[slot] == nullptr) continue;
    command.all_operands[slot].block = gate.read(*inputs[slot]);
    if (command.all_operands[slot].block == 0) return false;
  }
  return true;
}

bool run_into(Storage& target, QuickGate& gate, Interpreter& interpreter, Command& command) {
  command.target.block = gate.write(target);
  if (command.target.block == 0 || !interpreter.run(command)) return false;
  gate.commit(target);
  return true;
}

/// An array with no values. Making and freeing one would take longer than its statement, so it is one of the
/// latest results, if the program has let go of one of that size. The queue lock is held.
Array new_result(Context& context, DType type, const Shape& shape, std::int64_t bytes) {
  Context::LatestResults& latest = context.latest_results;
  const std::int64_t capacity = size_class(bytes);
  for (std::size_t slot = 0; slot < latest.arrays.size(); ++slot) {
    if (latest.capacities[slot] != capacity || !View::is_only_handle(latest.arrays[slot])) continue;
    Array result = latest.arrays[slot];
    if (View::renew(result, type, shape, bytes)) return result;
  }
  const std::size_t slot = latest.count++ % latest.arrays.size();
  latest.arrays[slot] = View::fresh(type, shape, &context);
  latest.capacities[slot] = capacity;
  return latest.arrays[slot];
}

}  // namespace

Interpreter* interpreter_of(Context* home) {
  // A trace shows each batch, and waits for it.
  static const bool is_traced = settings::trace();
  return home != nullptr && !is_traced ? Interpreter::of(*home) : nullptr;
}

bool run(Interpreter& interpreter, Context& context, Command& command, const Inputs& inputs,
         Storage& target) {
  QuickGate gate(context);
  return find_inputs(gate, command, inputs) && run_into(target, gate, interpreter, command);
}

Array define(Interpreter& interpreter, Context& context, Command& command, const Inputs& inputs, DType type,
             const Shape& shape) {
  QuickGate gate(context);
  if (!find_inputs(gate, command, inputs)) return {};
  Array result = new_result(context, type, shape, element_count(shape) * type.size());
  Storage& target = *View::of(result, {}).storage;
  target.deferred.heat.store(hot, std::memory_order_relaxed);
  if (!run_into(target, gate, interpreter, command)) result = {};
  return result;
}

std::optional<Row> RowStatement::row_of(const View& view) {
  if (view.dtype.width() != 1) return {};
  Row row{view.storage.get(), view.dtype, view.offset, 0};
  if (view.shape.empty()) return row;
  if (view.size == 0 || view.size > most_interpreted_elements) return {};
  if (shape_ == nullptr) {
    shape_ = &view.shape;
    command_.count = command_.extents[0] = static_cast<int>(view.size);
  } else if (!std::ranges::equal(*shape_, view.shape, std::ranges::equal_to())) {
    return {};
  }
  // An order of axes must be handed on, which `Recording` does.
  const bool is_plain =
      view.contiguous && view.storage->deferred.input_order.load(std::memory_order_relaxed) == 0;
  if (view.shape.size() > 1 && !is_plain) return {};
  row.stride = view.contiguous ? 1 : view.strides[0];
  return std::in_range<std::int32_t>(row.stride) ? std::optional(row) : std::nullopt;
}

void RowStatement::read(const View& view, DType type) {
  const std::optional<Row> row = row_of(view);
  if (row) return read(*row, type);
  is_possible_ = false;
}

void RowStatement::read(const Row& element, DType type) {
  Storage& storage = *element.storage;
  is_possible_ = is_possible_ && !storage.pending() && storage.role() != Role::stand_in;
  is_hot_ = is_hot_ || is_hot(storage);
  inputs_[command_.operand_count] = &storage;
  command_.add_operand(element.type, type, element.offset, element.stride);
}

Array RowStatement::define(DType type, Context* home) {
  static const Shape& no_axes = immortal<Shape>();
  Interpreter* interpreter = is_possible_ && is_hot_ ? interpreter_of(home) : nullptr;
  if (interpreter == nullptr || (command_.count > 1 && stays_expression(type, *home))) return {};
  command_.set_target(type, 0, 1);
  return direct::define(*interpreter, *home, command_, inputs_, type, shape_ != nullptr ? *shape_ : no_axes);
}

bool RowStatement::update(const View& target) {
  if (shape_ != nullptr && target.shape.empty()) return false;
  const std::optional<Row> row = row_of(target);
  return row && (row->stride != 0 || target.size == 1) && write(*row);
}

bool RowStatement::update(const Row& element) { return shape_ == nullptr && write(element); }

bool RowStatement::write(const Row& target) {
  Storage& storage = *target.storage;
  if (!is_possible_ || !(is_hot_ || is_hot(storage)) || storage.pending() || storage.has_readers() ||
      storage.read_only())
    return false;
  Context* home = Context::home_of(storage);
  Interpreter* interpreter = interpreter_of(home);
  if (interpreter == nullptr) return false;
  command_.set_target(target.type, target.offset, target.stride);
  storage.deferred.count_write();
  storage.deferred.heat.store(hot, std::memory_order_relaxed);
  return run(*interpreter, *home, command_, inputs_, storage);
}

std::optional<Row> element_of(const View& view, std::span<const Index> indices) {
  if (indices.size() != view.shape.size() || view.dtype.width() != 1 || !is_hot(*view.storage)) return {};
  Row element{view.storage.get(), view.dtype, view.offset, 0};
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    const auto* index = std::get_if<std::int64_t>(&indices[axis]);
    const std::int64_t extent = view.shape[axis];
    if (index == nullptr || *index < -extent || *index >= extent) return {};
    element.offset += (*index < 0 ? *index + extent : *index) * view.strides[axis];
  }
  return element;
}

Array copy_of(const Row& element) {
  RowStatement statement(nullptr, element.type);
  statement.read(element, element.type);
  return statement.define(element.type, Context::home_of(*element.storage));
}

bool peek(const View& view, void* out) {
  Storage& storage = *view.storage;
  Context* home = view.home();
  if (!is_hot(storage) || storage.pending() || home == nullptr || !home->capabilities().host_memory)
    return false;
  QuickGate gate(*home);
  const Address block = gate.is_open() ? gate.read(storage) : 0;
  if (block == 0) return false;
  home->launch_backlog();
  std::memcpy(out, reinterpret_cast<const void*>(block + view.byte_offset()), view.dtype.size());
  return true;
}

}  // namespace kernlink::direct
