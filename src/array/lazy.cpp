#include "array/lazy.hpp"

#include <algorithm>

#include "array/masked.hpp"
#include "array/recorder.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/invariant.hpp"
#include "base/shape.hpp"
#include "base/spare_shapes.hpp"
#include "kernlink/create.hpp"

namespace kernlink {

using StatementKind = ir::Statement::Kind;

void require_castable(DType from, DType to, std::string_view operation) {
  if (from.is_complex() && !to.is_complex() && to != bool_) {
    fail("{}: {} cannot become {} without losing its imaginary part; take real() or abs() first", operation,
         from.name(), to.name());
  }
}

Array converted_lazily(const Array& array, DType type, std::string_view operation,
                       const std::optional<ImageProperties>& image) {
  return converted_lazily(View::of(array, operation), type, operation, image);
}

Array converted_lazily(const View& view, DType type, std::string_view operation,
                       const std::optional<ImageProperties>& image) {
  type = type.component().vector(view.dtype.width());
  if (view.size == 0) return empty_array(type, view.shape, view.home(), image);
  require_castable(view.dtype, type, operation);
  return Recording(StatementKind::map, nullptr, view.shape, type.width(), operation)
      .read(view, type)
      .define(type, spare_copy(view.shape), view.home(), image);
}

Array empty_array(DType type, Shape shape, Context* home, const std::optional<ImageProperties>& image) {
  return View::over(std::make_shared<Storage>(HostArray(uint8, {0}), home), type, std::move(shape), image);
}

Array constant_array(const Scalar& value, DType type, Shape shape, Context* home) {
  if (checked_size(shape, type) == 0) return empty_array(type, shape, home);
  Recording recording(StatementKind::map, nullptr, shape, type.width(), "full");
  recording.number(number_bytes(value, type).value(), type);
  return recording.define(type, std::move(shape), home);
}

Array counter_array(const Shape& shape, const Shape& steps, Context* home, DType type) {
  if (checked_size(shape, type) == 0) return empty_array(type, shape, home);
  return Recording(StatementKind::map, nullptr, shape, 1, "arange")
      .position(steps, type)
      .define(type, shape, home);
}

Array gathered(const View& base, std::span<const Positions> positions, std::string_view operation,
               const std::optional<ImageProperties>& image) {
  if (checked_size(base.shape, base.dtype) == 0)
    return empty_array(base.dtype, base.shape, base.home(), image);
  Recording recording(StatementKind::gather, nullptr, base.shape, base.dtype.width(), operation);
  recording.read(base, base.dtype);
  for (const auto& [values, stride, range] : positions)
    recording.index(View::of(values, operation), stride, range);
  return recording.define(base.dtype, base.shape, base.home(), image);
}

void scatter_into(const std::shared_ptr<Storage>& storage, Array positions, Array values,
                  const Scattering& how, std::string_view operation) {
  storage->require_writable(operation);
  const Shape shape = positions.shape();
  const Array target = View::wrap({storage, values.dtype(), shape, Shape(shape.size(), 0)});
  Context& context = settled_home(std::array{target, positions, values}, operation);
  // The scheduler stores these copies only where they read the target. It cannot see aliases, and cannot cut
  // a scatter into pieces.
  const OneStatement statement;
  const std::int64_t room = (context.limit() - storage->nbytes()) / 2;
  const bool are_stored =
      storage->shared() || bytes_to_read(positions, room) > room || bytes_to_read(values, room) > room;
  const auto copy_of = [&](const Array& operand, DType type) {
    Array copy = converted_lazily(operand, type, operation);
    if (are_stored) evaluate(copy);
    return copy;
  };
  Recording recording(StatementKind::scatter, how.combine, shape, 1, operation);
  recording.read(View::of(copy_of(positions, int64), operation), int64);
  recording.read(View::of(copy_of(values, values.dtype()), operation), values.dtype());
  // A temporary that is still named would have to be stored.
  positions = values = {};
  recording.in_order(how.in_order).update(context, View::of(target, operation));
}

Array reduced_lazily(const Array& array, ir::AxisRange axes, DType type, const Reduction& reduction) {
  const View& view = View::of(array, reduction.name);
  Context& context = settled_home(array, reduction.name);
  Recording recording(StatementKind::reduce, &reduction.combine, view.shape, 1, reduction.name);
  const Scalar identity = type == float64 ? reduction.identity : nearest(reduction.identity, type);
  recording.read(view, type).number(number_bytes(identity, type).value(), type);
  const std::int64_t chunks = recording.reduce_axes(axes.first, axes.end, context);
  Shape shape = spare_shape(view.shape.size() - (axes.end - axes.first) + (chunks > 1 ? 1 : 0));
  shape.assign(view.shape.begin(), view.shape.begin() + axes.first);
  if (chunks > 1) shape.push_back(chunks);
  shape.insert(shape.end(), view.shape.begin() + axes.end, view.shape.end());
  Array totals = recording.define(type, std::move(shape), &context);
  return chunks == 1 ? totals : reduced_lazily(totals, {axes.first, axes.first + 1}, type, reduction);
}

Array stand_in(DType type, Context& context) {
  Array array = load(HostArray(type, {}), {.device = context.device()});
  View::of(array, {}).storage->set_role(Role::stand_in);
  return array;
}

bool depends_on_stand_in(const Array& array) {
  const Storage& storage = *View::of(array, "a formula").storage;
  bool depends = storage.role() == Role::stand_in;
  recorder::inspect([&] {
    depends = depends || (definition_of(storage) != nullptr && definition_of(storage)->reads_stand_in);
  });
  return depends;
}

Formula formula_of(const Array& result, DType type, std::span<const Array> variables,
                   std::string_view operation) {
  const View& view = View::of(result, operation);
  require_castable(view.dtype, type, operation);
  const auto reading =
      Recording(StatementKind::map, nullptr, view.shape, 1, operation).read(view, type).for_reading(type);
  Context& context = settled_home(variables, operation);
  Formula formula;
  recorder::preview(context, {.last = reading.get(), .with_effects = false}, [&](const Batch& batch) {
    formula.kernel =
        ir::schedule(batch.graph, machine_of(context), ir::Fusing::whole_formula).steps.back().kernel;
    for (int index = 0; index < std::ssize(formula.kernel.instructions); ++index) {
      const ir::Instruction& instruction = formula.kernel.instructions[index];
      if (instruction.kind != ir::Instruction::Kind::number) continue;
      const auto [node, operand] = ir::NumberSource::of(instruction);
      formula.numbers[index] = batch.graph.nodes[node].statement->operands[operand].number;
    }
    for (const ir::Reference& read : formula.kernel.reads) {
      const auto variable = std::ranges::find_if(variables, [&](const Array& each) {
        return read.buffer != ir::none && View::of(each, operation).storage == batch.storages[read.buffer];
      });
      invariant(variable != variables.end(), "a formula reads only its variables");
      formula.variables.push_back(static_cast<int>(variable - variables.begin()));
    }
  });
  return formula;
}

Array along_last_axis(const Array& array, std::optional<std::int64_t> channel) {
  std::vector<Index> indices(array.ndim() - (channel ? 1 : 0), Slice{});
  indices.push_back(channel ? Index(*channel) : NewAxis{});
  return array.slice(indices);
}

Context& settled_home(const Array& array, std::string_view operation) {
  const View& view = View::of(array, operation);
  if (view.home() == nullptr) view.storage->settle_on(recorder::likely_home(*view.storage));
  return *view.home();
}

Context& settled_home(std::span<const Array> arrays, std::string_view operation) {
  const auto has_home = [&](const Array& array) { return View::of(array, operation).home() != nullptr; };
  const auto first = std::ranges::find_if(arrays, has_home);
  Context& context = settled_home(first != arrays.end() ? *first : arrays.front(), operation);
  for (const Array& array : arrays) {
    const DeviceMemory& home = View::of(array, operation).storage->settle_on(context);
    if (&home != &context) fail_mixed_devices(operation, context, home);
  }
  return context;
}

Array Array::astype(DType type) const {
  if (auto selection = convert_under_mask(*this, type)) return *std::move(selection);
  const View& view = View::of(*this, "astype");
  type = resolve_type(type, Precision::automatic, view.home());
  if (type.width() != view.dtype.width()) {
    fail("astype: {} and {} have different numbers of components; use components() for the last axis",
         view.dtype.name(), type.name());
  }
  return converted_lazily(*this, type, "astype");
}

Array Array::clone() const {
  const View& view = View::of(*this, "clone");
  // A part of host data is copied there, so that only that part ever travels.
  const bool is_part = view.nbytes() < view.storage->nbytes() || view.storage->mapped();
  if (is_part && view.home() == nullptr && !view.storage->pending()) {
    view.storage->require_values("clone");
    return load(get(), {.dtype = view.dtype});
  }
  Array copy = converted_lazily(*this, view.dtype, "clone", view.image);
  // A copy is asked for to have the elements in row-major order, whatever order they came in.
  View::of(copy, "clone").storage->deferred.input_order = 0;
  return copy;
}

}  // namespace kernlink
