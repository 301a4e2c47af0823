// A float32 is exactly the sum of three bfloat16 parts. Of the nine products of parts, three are below its
// precision. The other six are laid one after another along the inner axis, and so make one product.
#include "ops/linalg/split_product.hpp"

#include <cmath>

#include "ops/compose.hpp"

namespace kernlink {
namespace {

/// Tensor cores truncate as they add. So they sum only so many terms, and those sums are added with rounding.
constexpr std::int64_t chunk_length = 512;
/// SGEMM's error grows with the inner axis, and only from here on is it the greater on data of one sign.
constexpr std::int64_t least_depth = 4096;
/// cuBLAS's quick kernels need rows of whole multiples of 16 bytes.
constexpr std::int64_t row_alignment = 8;

bool is_quicker(const Context& context, std::int64_t m, std::int64_t k, std::int64_t n) {
  return context.capabilities().quick_bfloat16 && std::min(m, n) >= 2048 && k >= least_depth &&
         m % row_alignment == 0 && n % row_alignment == 0;
}

/// Whether every part, every product of parts and every sum is a finite and normal number, and no few terms
/// make up a sum, as they do with a diagonal matrix. SGEMM has almost no error there.
bool are_ordinary(const Array& a, const Array& b) {
  constexpr double most_over_mean = 100;
  const auto sizes_of = [](const Array& x) {
    return stack({min(where(x == 0, INFINITY, abs(x))), max(abs(x)), mean(abs(x))});
  };
  const std::vector<double> sizes = concat({sizes_of(a), sizes_of(b)}).get<double>();
  const double a_least = sizes[0], a_most = sizes[1], a_mean = sizes[2], b_least = sizes[3],
               b_most = sizes[4], b_mean = sizes[5];
  // A part is a multiple of 2^-23 of its number's power of two.
  const bool none_underflows = a_least >= 0x1p-100 && b_least >= 0x1p-100 && a_least * b_least >= 0x1p-78;
  const bool none_overflows =
      a_most <= 0x1p90 && b_most <= 0x1p90 && a_most * b_most * static_cast<double>(a.shape()[1]) <= 0x1p120;
  return none_underflows && none_overflows && a_most <= most_over_mean * a_mean &&
         b_most <= most_over_mean * b_mean;
}

struct Parts {
  Array bits;
  /// Their transpose, as a column-major matrix.
  DenseCall::Operand operand;
};

/// Six parts of a `chunk` of the first factor, or of the second, one after another along the inner axis.
Parts parts_of(Context& context, const Array& chunk, bool is_second, std::string_view name) {
  const View& view = View::of(chunk, name);
  const bool is_turned = std::abs(view.strides[0]) < std::abs(view.strides[1]);
  const Array in_order = is_turned ? transpose(chunk) : chunk;
  const std::int64_t rows = in_order.shape()[0], columns = in_order.shape()[1];
  const bool lie_side_by_side = is_second == is_turned;
  const std::int64_t pitch = lie_side_by_side ? rounded_up(6 * columns, row_alignment) : columns;
  const Array bits = View::fresh(uint16, {lie_side_by_side ? rows : 6 * rows, pitch}, &context);

  const int group = context.work_shape().group, vector = vector_for(context, chunk, float32, columns);
  struct {
    std::int64_t count, columns, pitch, between_parts;
  } const arguments{chunk.size(), columns, pitch, lie_side_by_side ? columns : rows * pitch};
  Builtin(context, name, "ops/linalg/split.kl", group)
      .input(in_order, float32, vector)
      .define("IS_SECOND", is_second)
      .launch(divided_up(chunk.size(), std::int64_t{group} * vector), {{bits, Access::overwrite}}, arguments);
  return {bits, {.leading = pitch, .transposed = is_turned}};
}

}  // namespace

std::optional<Array> product_of_parts(Context& context, const Array& a, const Array& b,
                                      std::string_view name) {
  const std::int64_t m = a.shape()[0], k = a.shape()[1], n = b.shape()[1];
  if (!is_quicker(context, m, k, n)) return {};
  evaluate(a, b);
  if (!are_ordinary(a, b)) return {};
  Array out = View::fresh(float32, {m, n}, &context);
  for (std::int64_t first = 0; first < k; first += chunk_length) {
    const Slice chunk{first, std::min(first + chunk_length, k)};
    const Parts left = parts_of(context, a.slice(Slice{}, chunk), false, name),
                right = parts_of(context, b.slice(chunk), true, name);
    // Row-major a·b is column-major bᵀ·aᵀ.
    run_dense(context,
              {.kind = DenseCall::Kind::multiply,
               .dtype = float32,
               .batch = 1,
               .m = n,
               .n = m,
               .k = 6 * std::min(chunk_length, k - first),
               .operands = {right.operand, left.operand},
               .has_bfloat16_factors = true,
               .adds = first > 0},
              {{right.bits}, {left.bits}, {out, first > 0 ? Access::write : Access::overwrite}}, name);
  }
  return out;
}

}  // namespace kernlink
