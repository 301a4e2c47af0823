#include "ops/reduce/scan.hpp"

#include <bit>
#include <numeric>

#include "array/lazy.hpp"
#include "kernlink/create.hpp"
#include "ops/builtin.hpp"
#include "ops/reduce/products.hpp"

namespace kernlink {
namespace {

// These three are scan_common.kl's.
enum class Emits { every, last, positions };
enum class Joins { alone, carried, looks_back };
struct ScanArguments {
  Lines lines;
  std::int64_t span = 0, chunks = 0;
};

class Scan {
 public:
  /// Scans `array`'s components as `type`.
  Scan(const Array& array, DType type, const Lines& lines, Combiner combiner, std::string_view name)
      : array_(array),
        context_(settled_home(array, name)),
        type_(type.component()),
        group_(context_.work_shape().group),
        combiner_(std::move(combiner)),
        name_(name),
        arguments_{lines} {
    const auto [outer, length, inner] = lines;
    if (group_ == 1) {
      constexpr std::int64_t run = 1024, least_elements = 16384;
      const std::int64_t blocks = divided_up(inner, run);
      arguments_.span = std::max<std::int64_t>(least_elements / std::min(inner, run), 1024);
      const std::int64_t slabs = std::max<std::int64_t>(arguments_.span / length, 1);
      groups_ = divided_up(outer, slabs) * divided_up(length, arguments_.span) * blocks;
    } else if (inner == 1 && length >= group_ / 2) {
      const std::int64_t bytes = context_.info().shared_memory_bytes >= 48 << 10 ? 128 : 64;
      own_ = std::min<std::int64_t>(std::bit_ceil<std::uint64_t>(divided_up(length, group_)),
                                    bytes / std::max<std::int64_t>(type_.size(), 4));
      arguments_.span = group_ * own_;
      groups_ = outer * divided_up(length, arguments_.span);
    } else {
      const std::int64_t lanes = std::int64_t{context_.info().compute_units} * 2048;
      arguments_.span =
          std::clamp<std::int64_t>(divided_up(outer * length * inner, lanes), group_ / 2 + 1, 16384);
      groups_ = divided_up(outer * divided_up(length, arguments_.span) * inner, group_);
    }
    arguments_.chunks = divided_up(length, arguments_.span);
  }

  /// Of shape (outer, length, inner).
  Array every() {
    const auto [outer, length, inner] = arguments_.lines;
    return joined(Emits::every, View::fresh(type_, {outer, length, inner}, &context_));
  }

  /// Of shape (outer, 1, inner).
  Array last() {
    Array ends = chunk_totals();
    if (arguments_.chunks == 1) return ends;
    return Scan(ends, type_, lines_of_totals(), combiner_, name_).last();
  }

  Array positions(std::int64_t count) {
    return joined(Emits::positions, View::fresh(int64, {count}, &context_));
  }

 private:
  Lines lines_of_totals() const {
    return {arguments_.lines.outer, arguments_.chunks, arguments_.lines.inner};
  }

  Array chunk_totals() {
    const auto [outer, chunks, inner] = lines_of_totals();
    return pass(Emits::last, View::fresh(type_, {outer, chunks, inner}, &context_), Joins::alone, {});
  }

  Array joined(Emits emits, const Array& out) {
    if (arguments_.chunks == 1) return pass(emits, out, Joins::alone, {});
    if (own_ > 0 && context_.capabilities().blocks_progress) {
      const Array board = zeros({1 + groups_ * divided_up(type_.size(), 4)}, {uint64, context_.device()});
      return pass(emits, out, Joins::looks_back, {board, Access::write});
    }
    return pass(emits, out, Joins::carried,
                {Scan(chunk_totals(), type_, lines_of_totals(), combiner_, name_).every()});
  }

  Array pass(Emits emits, const Array& out, Joins joins, const Builtin::Buffer& before) {
    const Lines& lines = arguments_.lines;
    const int vector = own_ == 0 ? 1
                                 : vector_for(context_, array_, type_,
                                              lines.outer == 1 ? own_ : std::gcd(own_, lines.length));
    Builtin(context_, name_, own_ > 0 ? "ops/reduce/scan_tiles.kl" : "ops/reduce/scan_lines.kl", group_)
        .input(array_, type_, vector, combiner_)
        .define("EMITS", static_cast<int>(emits))
        .define("JOINS", static_cast<int>(joins))
        .define("OWN", own_)
        .define("ONE_LINE", group_ == 1 && lines.inner == 1)
        .launch(groups_, {{out, Access::overwrite}, before}, arguments_);
    return out;
  }

  const Array array_;
  Context& context_;
  const DType type_;
  const int group_;
  const Combiner combiner_;
  const std::string_view name_;
  ScanArguments arguments_;
  /// The neighbours that each lane of a tile scans, or 0 where a lane walks a line.
  std::int64_t own_ = 0;
  std::int64_t groups_ = 0;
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
  Scan scan(array, working_type_of(type), course.lines, combiner, name);
  const Array result = last ? scan.last() : scan.every();
  return as_type(View::over(View::of(result, name).storage, working_type_of(type),
                            last ? reduced_shape(course.shape, std::array{course.axis}, true) : course.shape),
                 type);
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
  return Scan(mask, type, {1, mask.size(), 1}, {&operators::add}, operation).positions(count);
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
  return products_of(array, type, [&](const Array& factors, const Operator& multiply) {
    return cumulative(factors, along, multiply, "cumprod");
  });
}

}  // namespace kernlink
