#include "array/recording.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "array/interpreting.hpp"
#include "array/pending.hpp"
#include "array/pieces.hpp"
#include "array/recorder.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/spare_shapes.hpp"
#include "base/types.hpp"

namespace kernlink {
namespace {

thread_local bool in_one_statement = false;

/// A formula is one function, however long, and the passes over it recurse.
constexpr int deepest_formula = 1000;

void encode_float(const Scalar& number, DType type, std::byte* out) {
  if (encode(number, type, out)) return;
  double wide = 0;
  encode(number, float64, &wide);
  encode(std::copysign(INFINITY, wide), type, out);
}

// An order of up to 15 axes is packed into 4 bits for each, with their count last. Row-major order is 0.

std::uint64_t packed_order(const std::vector<int>& order) {
  if (order.size() > 15 || std::ranges::is_sorted(order)) return 0;
  std::uint64_t packed = 0;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis)
    packed = packed << 4 | static_cast<unsigned>(*axis);
  return packed << 4 | order.size();
}

std::uint64_t packed_order_for(const View& view) {
  if (!view.contiguous) return view.repeats() ? 0 : packed_order(memory_order(view));
  const std::uint64_t packed = view.storage->deferred.input_order.load(std::memory_order_relaxed);
  return (packed & 15) == view.shape.size() && view.whole() ? packed : 0;
}

/// Whether the statement may not fit on the device. It then runs at once, so that an error, or a long job in
/// pieces, comes at its own line.
bool may_not_fit(const Recorded& recorded, const Storage& target, Context& context) {
  if (recorded.reads_mapped || target.mapped()) return true;
  const std::int64_t enough = context.limit() / 2 - target.nbytes();
  if (recorded.input_bytes <= enough) return false;
  std::int64_t bytes = 0;
  for (const auto& input : recorded.inputs) {
    if (input) bytes += bytes_to_read(View::over(input, uint8, {input->nbytes()}), 0);
  }
  return bytes > enough;
}

/// Whether the statement keeps an input alive that is far larger than its result.
bool holds_far_more(const Recorded& recorded, std::int64_t result_bytes) {
  constexpr std::int64_t least_bytes = 64 << 10;
  return std::ranges::any_of(recorded.inputs, [&](const auto& input) {
    return input && input->nbytes() >= least_bytes && input->nbytes() / 8 > result_bytes;
  });
}

}  // namespace

std::optional<ir::NumberBytes> number_bytes(const Scalar& number, DType type) {
  ir::NumberBytes bytes{};
  std::byte* out = bytes.data();
  const DType component = type.component();
  if (const double* real = std::get_if<double>(&number.value()); real != nullptr && component == float64) {
    std::memcpy(out, real, sizeof *real);
  } else if (const auto* whole = std::get_if<std::int64_t>(&number.value());
             whole != nullptr && component == int64) {
    std::memcpy(out, whole, sizeof *whole);
  } else if (component.is_complex()) {
    std::complex<double> wide;
    encode(number, complex128, &wide);
    const DType part = real_type_of(component);
    encode_float(wide.real(), part, out);
    encode_float(wide.imag(), part, out + part.size());
  } else if (component.is_floating() && !number.dtype().is_complex()) {
    encode_float(number, component, out);
    if (component == float16) encode(decode(out, float16), float32, out);
  } else if (!encode(number, component, out)) {
    return {};
  }
  return bytes;
}

Recording::Recording(ir::Statement::Kind kind, const Operator* function, const Shape& shape, int width,
                     std::string_view operation)
    : shape_(shape), width_(width), operation_(operation) {
  ir::Statement& statement = recorded_->statement;
  statement.kind = kind;
  statement.function = function;
  for (const std::int64_t extent : shape) {
    if (extent != 1) statement.shape.push_back(extent);
  }
  if (width > 1) statement.shape.push_back(width);
}

void Recording::set_map(ir::IndexMap& map, const Shape& shape, const Shape& strides, int width) const {
  const std::size_t missing = shape_.size() - shape.size();
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    if (shape_[axis] == 1) continue;
    const bool repeats = axis < missing || shape[axis - missing] == 1;
    map.strides.push_back(repeats ? 0 : strides[axis - missing]);
  }
  if (width_ > 1) map.strides.push_back(width > 1 ? 1 : 0);
}

ir::Operand& Recording::add_operand(ir::Operand::Kind kind, DType stored, DType converted) {
  return recorded_->statement.operands.emplace_back(kind, stored.component(), converted.component());
}

Recording& Recording::read(const View& view, DType type) {
  view.storage->require_values(operation_);
  ir::IndexMap& map = add_operand(ir::Operand::Kind::buffer, view.dtype, type).map;
  map.offset = view.offset;
  set_map(map, view.shape, view.strides, view.dtype.width());
  recorded_->inputs.push_back(view.storage);
  warm(*view.storage);
  if (!input_order_ && shape_.size() > 1 && view.shape == shape_ && !view.repeats())
    input_order_ = packed_order_for(view);
  return *this;
}

Recording& Recording::number(const ir::NumberBytes& bytes, DType type) {
  add_operand(ir::Operand::Kind::number, type, type).number = bytes;
  recorded_->inputs.emplace_back();
  return *this;
}

Recording& Recording::position(const Shape& steps, DType type) {
  set_map(add_operand(ir::Operand::Kind::position, int64, type).map, shape_, steps, 1);
  recorded_->inputs.emplace_back();
  return *this;
}

Recording& Recording::index(const View& view, std::int64_t step, std::int64_t range) {
  read(view, view.dtype);
  recorded_->statement.operands.back().step = step;
  recorded_->statement.operands.back().range = range;
  return *this;
}

Recording& Recording::call(std::unique_ptr<const Callee> call, std::int64_t times_read) {
  recorded_->call = std::move(call);
  recorded_->statement.operands[0].times_read =
      static_cast<std::uint8_t>(std::min<std::int64_t>(times_read, 255));
  return *this;
}

Recording& Recording::in_order(bool matters) {
  recorded_->statement.in_order = matters;
  return *this;
}

std::int64_t Recording::reduce_axes(int first, int end, Context& context) {
  ir::Statement& statement = recorded_->statement;
  const auto place_of = [&](int axis) {
    return axis - static_cast<int>(std::count(shape_.begin(), shape_.begin() + axis, 1));
  };
  statement.reduced = {place_of(first), place_of(end)};
  if (!ir::is_unrolled(statement))
    chunks_ = ir::method_for(statement.reduced.lines_of(statement.shape), machine_of(context)).chunks;
  return chunks_;
}

void Recording::lay_out_result(DType type) {
  ir::Statement& statement = recorded_->statement;
  statement.target.type = type.component();
  statement.target.strides.resize(statement.shape.size());
  std::int64_t stride = 1;
  for (int axis = static_cast<int>(statement.shape.size()); axis-- > 0;) {
    if (statement.reduced.contains(axis)) {
      if (axis == statement.reduced.first) stride *= chunks_;
      continue;
    }
    statement.target.strides[axis] = stride;
    stride *= statement.shape[axis];
  }
}

Array Recording::define(DType type, Shape shape, Context* home, const std::optional<ImageProperties>& image) {
  lay_out_result(type);
  if (Interpreter* interpreter = direct_interpreter(home, nullptr); interpreter != nullptr && !image) {
    Command command(recorded_->statement, interpreter->machine());
    Array result = direct::define(*interpreter, *home, command, inputs_of(*recorded_), type, shape);
    if (!View::is_empty_handle(result)) {
      if (recorded_->statement.kind == ir::Statement::Kind::map && input_order_)
        View::of(result, {}).storage->deferred.input_order.store(*input_order_, std::memory_order_relaxed);
      keep_spare(std::move(shape));
      return result;
    }
  }
  Array result = View::fresh(type, std::move(shape), home, image);
  define(*View::of(result, operation_).storage, home);
  return result;
}

void Recording::store(Context& context, const View& target) {
  Storage& storage = *target.storage;
  storage.require_writable(operation_);
  if (const DeviceMemory& own = storage.settle_on(context); &own != &context)
    fail_mixed_devices(operation_, context, own);
  if (storage.initialized() || storage.shared() || !target.whole()) return update(context, target);
  lay_out_result(target.dtype);
  recorded_->is_small = is_interpretable(recorded_->statement);
  define(storage, &context);
}

void Recording::warm(Storage& storage) {
  const int heat = std::min(storage.deferred.heat.load(std::memory_order_relaxed) + 1, direct::hot);
  storage.deferred.heat.store(heat, std::memory_order_relaxed);
  heat_ = std::max(heat_, heat);
}

/// Null unless the statement should skip the recorder, as direct.hpp describes. Nothing is then pending on
/// its storage.
Interpreter* Recording::direct_interpreter(Context* home, Storage* updated) {
  Recorded& recorded = *recorded_;
  const ir::Statement& statement = recorded.statement;
  recorded.is_small = is_interpretable(statement);
  Interpreter* interpreter =
      heat_ == direct::hot && recorded.is_small ? direct::interpreter_of(home) : nullptr;
  if (interpreter == nullptr || recorder::is_in_batch()) return nullptr;
  if (updated == nullptr && statement.kind == ir::Statement::Kind::map && !statement.shape.empty() &&
      direct::stays_expression(statement.target.type, *home))
    return nullptr;
  for (const auto& input : recorded.inputs) {
    if (input && input->role() == Role::stand_in) return nullptr;
  }
  return recorder::clear_the_way(*home, recorded, updated) ? interpreter : nullptr;
}

void Recording::define(Storage& target, Context* home) {
  Recorded& recorded = *recorded_;
  const bool is_map = recorded.statement.kind == ir::Statement::Kind::map;
  if (is_map && input_order_) target.deferred.input_order.store(*input_order_, std::memory_order_relaxed);
  target.deferred.heat.store(heat_, std::memory_order_relaxed);
  recorder::prepare(recorded);
  // That may have run the operands, which gave them a home.
  for (const auto& input : recorded.inputs) {
    if (home == nullptr && heat_ == direct::hot && input && input->home() != nullptr)
      home = &static_cast<Context&>(target.settle_on(*input->home()));
  }
  if (recorded.reads_stand_in && recorded.depth > deepest_formula)
    fail("{}: the formula has more than the limit of {} operations one after another", operation_,
         deepest_formula);

  const bool reduces = recorded.statement.kind == ir::Statement::Kind::reduce;
  recorded.urgent =
      home != nullptr && (reduces || recorded.call || holds_far_more(recorded, target.nbytes()));
  bool at_once = recorded.reads_shared && !(is_map && in_one_statement);
  if (!is_map && home != nullptr)
    at_once = at_once || Pieces::running() || may_not_fit(recorded, target, *home);
  // With no compiler, an urgent statement that needs one would make every later batch fail.
  if (at_once || (recorded.urgent && home->info().compiler.empty())) recorded.urgent = false;

  const SmallVector<Storage*, 3> inputs = [&] {
    SmallVector<Storage*, 3> all;
    for (const auto& input : recorded.inputs) all.push_back(input.get());
    return all;
  }();
  recorder::define(target, std::move(recorded_));
  // Another thread may have lent an input meanwhile. The caller's views keep the inputs alive.
  const bool lent = !in_one_statement && std::ranges::any_of(inputs, [](const Storage* input) {
    return input != nullptr && input->shared();
  });
  if (at_once || lent) target.evaluate();
}

void Recording::update(Context& context, const View& target) {
  Recorded& recorded = *recorded_;
  Storage& storage = *target.storage;
  recorded.statement.target.type = target.dtype.component();
  recorded.statement.target.offset = target.offset;
  set_map(recorded.statement.target, target.shape, target.strides, target.dtype.width());
  warm(storage);
  storage.deferred.heat.store(heat_, std::memory_order_relaxed);
  storage.deferred.count_write();
  Interpreter* interpreter = direct_interpreter(&context, &storage);
  if (interpreter != nullptr && interpret_quickly(*interpreter, context, recorded, storage)) return;

  recorder::prepare(recorded);
  recorded.updated = target.storage;
  if (storage.shared() || recorded.reads_shared || Pieces::running() || recorder::is_in_batch() ||
      may_not_fit(recorded, storage, context)) {
    // If it fails it is forgotten, so the values that it would replace must be there.
    storage.evaluate();
    recorder::run(context, {.last = &recorded});
    return;
  }
  recorder::update(context, std::move(recorded_));
  if (storage.shared()) storage.evaluate();
}

std::unique_ptr<Recorded> Recording::for_reading(DType type) {
  lay_out_result(type);
  return std::move(recorded_);
}

OneStatement::OneStatement() : nested_(std::exchange(in_one_statement, true)) {}

OneStatement::~OneStatement() { in_one_statement = nested_; }

Array OneStatement::finish(const Array& result) const {
  Storage& storage = *View::of(result, {}).storage;
  bool reads_shared = false;
  recorder::inspect(
      [&] { reads_shared = definition_of(storage) != nullptr && definition_of(storage)->reads_shared; });
  if (!nested_ && reads_shared) storage.evaluate();
  return result;
}

bool is_walked_in_order(const View& view) { return view.shape.size() < 2 || packed_order_for(view) == 0; }

std::vector<int> order_for(const View& view) {
  std::vector<int> order(view.shape.size());
  std::iota(order.begin(), order.end(), 0);
  if (std::uint64_t packed = packed_order_for(view); packed != 0) {
    for (int& axis : order) axis = static_cast<int>((packed >>= 4) & 15);
  }
  return order;
}

std::int64_t bytes_to_read(const Array& array, std::int64_t enough) {
  Storage& storage = *View::of(array, {}).storage;
  std::int64_t bytes = storage.nbytes();
  recorder::inspect([&] {
    if (const Recorded* definition = definition_of(storage)) bytes = definition->input_bytes;
  });
  if (bytes <= enough) return bytes;
  bytes = 0;
  for (const auto& source : recorder::sources_of(storage)) bytes += source->borrowed() ? 0 : source->nbytes();
  // The estimate counts an input again for each way that leads to it, and later statements start from this
  // one.
  recorder::inspect([&] {
    if (Recorded* definition = definition_of(storage); definition != nullptr && bytes > 0)
      definition->input_bytes = bytes;
  });
  return bytes;
}

}  // namespace kernlink
