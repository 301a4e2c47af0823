#include "ops/reduce/scan.hpp"

#include <numeric>
#include <variant>

#include "array/lazy.hpp"
#include "interpret/command.hpp"
#include "kernlink/create.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/products.hpp"

namespace kernlink {
namespace {

// These three are scan_common.kl's.
enum class Emits { every, last, positions, delivered };
enum class Joins { alone, carried, looks_back };
struct ScanArguments {
  Lines lines;
  std::int64_t span = 0, chunks = 0;
};

/// What a CPU fetches at a time, which stays in the first cache.
constexpr std::int64_t cpu_run = 1024;

/// A step of the array compiler whose call is a scan.
struct Step {
  const ir::Kernel& kernel;
  const Batch& batch;

  ir::Plan plan_for(const ir::Kernel& part, int group, int vector) const {
    return {part,
            std::span(batch.graph.buffers.data(), batch.graph.buffers.size()),
            {.group = group},
            vector,
            part.call() != nullptr ? 1 : 0};
  }
};

/// What is scanned: an array, at once, or the operand of a step.
using Input = std::variant<Array, Step>;

/// The method for some lines. It is also the `Callee` of a scan that is recorded.
class Scan final : public Callee {
 public:
  /// For `array`'s components as `type`.
  Scan(const Array& array, DType type, const Lines& lines, Combiner combiner, std::string_view name)
      : context_(settled_home(array, name)),
        type_(type.component()),
        group_(context_.work_shape().group),
        combiner_(std::move(combiner)),
        name_(name),
        arguments_{lines} {
    const auto [outer, length, inner] = lines;
    if (group_ == 1) {
      constexpr std::int64_t least_elements = 16384;
      const std::int64_t blocks = divided_up(inner, cpu_run);
      arguments_.span = std::max<std::int64_t>(least_elements / std::min(inner, cpu_run), 1024);
      const std::int64_t slabs = std::max<std::int64_t>(arguments_.span / length, 1);
      groups_ = divided_up(outer, slabs) * divided_up(length, arguments_.span) * blocks;
    } else if (inner == 1 && length >= group_ / 2) {
      const std::int64_t bytes = context_.info().shared_memory_bytes >= 48 << 10 ? 128 : 64;
      own_ = std::min<std::int64_t>(power_at_least(divided_up(length, group_)),
                                    bytes / std::max<std::int64_t>(type_.size(), 4));
      arguments_.span = group_ * own_;
      groups_ = outer * divided_up(length, arguments_.span);
      vector_ = vector_for(context_, array, type_, outer == 1 ? own_ : std::gcd(own_, length));
      if (length > arguments_.span && context_.capabilities().blocks_progress)
        board_ = zeros({1 + groups_ * divided_up(type_.size(), 4)}, {uint64, context_.device()});
    } else {
      const std::int64_t lanes =
          std::int64_t{context_.info().compute_units} * context_.capabilities().resident_lanes;
      arguments_.span =
          std::clamp<std::int64_t>(divided_up(outer * length * inner, lanes), group_ / 2 + 1, 16384);
      groups_ = divided_up(outer * divided_up(length, arguments_.span) * inner, group_);
    }
    arguments_.chunks = divided_up(length, arguments_.span);
  }

  /// Of shape (outer, length, inner).
  Array every(const Array& array) const {
    const auto [outer, length, inner] = arguments_.lines;
    return joined(array, Emits::every, View::fresh(type_, {outer, length, inner}, &context_));
  }

  /// Of shape (outer, 1, inner).
  Array last(const Array& array) const {
    Array ends = chunk_totals(array);
    return arguments_.chunks == 1 ? ends : of_totals(ends).last(ends);
  }

  Array positions(const Array& mask, std::int64_t count) const {
    return joined(mask, Emits::positions, View::fresh(int64, {count}, &context_));
  }

  void launch(const ir::Kernel& kernel, const Batch& batch) const override {
    require_types(context_, kernel);
    joined(Step{kernel, batch}, Emits::delivered, {});
  }

  std::string source(const ir::Kernel& kernel, const Batch& batch) const override {
    const ir::Plan plan = Step{kernel, batch}.plan_for(kernel, group_, vector_);
    return builtin_for(Emits::delivered, joins()).input(plan, batch, combiner_).source(&plan);
  }

 private:
  Joins joins() const {
    if (arguments_.chunks == 1) return Joins::alone;
    return View::is_empty_handle(board_) ? Joins::carried : Joins::looks_back;
  }

  Scan of_totals(const Array& totals) const {
    return {
        totals, type_, {arguments_.lines.outer, arguments_.chunks, arguments_.lines.inner}, combiner_, name_};
  }

  Array chunk_totals(const Input& input) const {
    const Shape shape{arguments_.lines.outer, arguments_.chunks, arguments_.lines.inner};
    return pass(input, Emits::last, View::fresh(type_, shape, &context_), Joins::alone, {});
  }

  Array joined(const Input& input, Emits emits, const Array& out) const {
    if (joins() == Joins::alone) return pass(input, emits, out, Joins::alone, {});
    if (joins() == Joins::looks_back) {
      if (std::holds_alternative<Step>(input)) evaluate(board_);
      return pass(input, emits, out, Joins::looks_back, {board_, Access::write});
    }
    const Array totals = chunk_totals(input);
    return pass(input, emits, out, Joins::carried, {of_totals(totals).every(totals)});
  }

  Builtin builtin_for(Emits emits, Joins joins) const {
    return Builtin(context_, name_, own_ > 0 ? "ops/reduce/scan_tiles.kl" : "ops/reduce/scan_lines.kl",
                   group_)
        .define("EMITS", static_cast<int>(emits))
        .define("JOINS", static_cast<int>(joins))
        .define("OWN", own_)
        .define("FETCHED", group_ == 1 ? cpu_run : vector_)
        .define("ONE_LINE", group_ == 1 && arguments_.lines.inner == 1);
  }

  Array pass(const Input& input, Emits emits, const Array& out, Joins joins,
             const Builtin::Buffer& before) const {
    Builtin builtin = builtin_for(emits, joins);
    const auto launch = [&] { builtin.launch(groups_, {{out, Access::overwrite}, before}, arguments_); };
    if (const auto* step = std::get_if<Step>(&input)) {
      const ir::Kernel part = emits == Emits::delivered ? step->kernel : step->kernel.before_call();
      const ir::Plan plan = step->plan_for(part, group_, vector_);
      builtin.input(plan, step->batch, combiner_);
      launch();
    } else {
      builtin.input(std::get<Array>(input), type_, vector_, combiner_);
      launch();
    }
    return out;
  }

  Context& context_;
  const DType type_;
  const int group_;
  const Combiner combiner_;
  const std::string_view name_;
  ScanArguments arguments_;
  /// The neighbours that each lane of a tile scans, or 0 where a lane walks a line.
  std::int64_t own_ = 0;
  int vector_ = 1;
  std::int64_t groups_ = 0;
  /// Zeros, on which groups post their totals, where they can wait for each other. It serves one launch.
  Array board_;
};

/// A scan takes one element after another, whereas counting a span's elements vectorises.
Array positions_on_cpu(Context& context, const Array& mask, std::string_view name) {
  struct {
    std::int64_t count, span;
  } const arguments{mask.size(), 1 << 16};
  const std::int64_t spans = divided_up(arguments.count, arguments.span);
  const auto pass = [&](std::int64_t length, const Array& ends) {
    Array out = View::fresh(int64, {length}, &context);
    Builtin(context, name, "ops/reduce/positions.kl", 1)
        .input(mask, bool_, 1)
        .define("WRITES", !View::is_empty_handle(ends))
        .launch(spans, {{out, Access::overwrite}, {ends}}, arguments);
    return out;
  };
  // Storing a byte for each element costs less than computing it twice.
  evaluate(mask);
  const Array counts = pass(spans, {}), ends = spans > 1 ? cumsum(counts) : counts;
  const auto count = ends.slice(-1).item<std::int64_t>();
  return count > 0 ? pass(count, ends) : zeros({0}, {int64, context.device()});
}

Array cumulative(const Array& array, const ScanOptions& options, const Operator& function,
                 std::string_view name) {
  const DType type = total_type(array, options.dtype, name);
  const Course course(array, options.axis, name);
  if (array.size() == 0) return array.astype(type).reshape(course.shape);
  return scanned(array, course, type, {&function}, false, name);
}

}  // namespace

Array scanned(const Array& array, const Course& course, DType type, const Combiner& combiner, bool last,
              std::string_view name) {
  static constexpr Operator scan_call{{"scan", 1, {}}, Rule::same, {}};
  const DType working = working_type_of(type);
  auto scan = std::make_unique<Scan>(array, working, course.lines, combiner, name);
  // Around a small scan, the interpreter is quicker than compiling a kernel for each expression.
  if (last || array.size() <= most_interpreted_elements) {
    const Array result = last ? scan->last(array) : scan->every(array);
    return as_type(
        View::over(View::of(result, name).storage, working,
                   last ? reduced_shape(course.shape, std::array{course.axis}, true) : course.shape),
        type);
  }
  const View& view = View::of(array, name);
  require_castable(view.dtype, working, name);
  Recording recording(ir::Statement::Kind::call, &scan_call, view.shape, working.width(), name);
  recording.read(view, working).call(std::move(scan), 1);
  return as_type(recording.define(working, course.shape, view.home()), type);
}

DType total_type(const Array& array, const std::optional<DType>& asked, std::string_view operation) {
  const View& view = View::of(array, operation);
  if (asked)
    return resolve_type(*asked, Precision::automatic, view.home()).component().vector(view.dtype.width());
  if (Operator::category(view.dtype) > 1) return view.dtype;
  return (view.dtype.is_unsigned_integer() ? uint64 : int64).vector(view.dtype.width());
}

Array positions_of(const Array& mask, std::string_view operation) {
  const DType type = mask.size() <= INT32_MAX ? int32 : int64;
  if (mask.size() == 0) return zeros({0}, {int64, mask.device()});
  if (Context& context = settled_home(mask, operation); context.work_shape().group == 1)
    return positions_on_cpu(context, mask, operation);
  const auto count = sum(mask, {.dtype = type}).item<std::int64_t>();
  if (count == 0) return zeros({0}, {int64, mask.device()});
  return Scan(mask, type, {1, mask.size(), 1}, {&operators::add}, operation).positions(mask, count);
}

Array cumsum(const Array& array, const ScanOptions& options) {
  return cumulative(array, options, operators::add, "cumsum");
}

Array cumprod(const Array& array, const ScanOptions& options) {
  const DType type = total_type(array, options.dtype, "cumprod");
  if (Operator::category(type) < 2 || array.size() == 0)
    return cumulative(array, options, operators::multiply, "cumprod");
  // A vector's components are about to become a last axis, which must stay apart from the one that is
  // scanned.
  if (type.width() > 1 && !options.axis) return cumprod(array.reshape({-1}), {0, type});
  ScanOptions along;
  if (options.axis) along.axis = resolve_axis(*options.axis, array.shape(), "cumprod");
  const std::int64_t length = along.axis ? array.shape()[*along.axis] : array.size();
  return products_of(array, type, length, [&](const Array& factors, const Operator& multiply) {
    const bool is_wide = &multiply == &operators::multiply_wide;
    return cumulative(factors, along, is_wide ? operators::multiply_wide_in_turn : multiply, "cumprod");
  });
}

}  // namespace kernlink
