#pragma once

#include "base/settings.hpp"
#include "ops/compose.hpp"
#include "ops/linalg/dense.hpp"

namespace kernlink::linalg {

inline constexpr std::string_view not_finite = "holds NaN or infinity";
inline constexpr std::string_view not_definite = "is not positive definite";
inline constexpr std::string_view not_converged = "did not converge";

inline Array has_nonfinite(const Array& matrices) { return any(!isfinite(matrices), {.axis = {-2, -1}}); }

inline Array adjoint(const Array& matrices) { return matrix_transpose(conjugated(matrices)); }

/// One factoring's device, type and name.
class Factoring {
 public:
  Factoring(const std::vector<Array>& arrays, std::string_view name)
      : context(settled_home(arrays, name)), name(name) {
    for (const Array& array : arrays) {
      require_numbers(array, name);
      type = result_type(type, inexact_type(array.dtype(), context));
    }
    if (arrays[0].ndim() < 2)
      fail<LinAlgError>("{}: shape {} is not a matrix's", name, shape_text(arrays[0].shape()));
  }

  DType real_type() const { return real_type_of(type); }
  double epsilon() const { return epsilon_of(type); }
  Array blank(const Shape& shape) const { return zeros(shape, {type, context.device()}); }
  Array identities(const Shape& batch, std::int64_t side) const {
    return broadcast_to(eye(side, {.dtype = type, .device = context.device()}),
                        with_matrix(batch, side, side));
  }
  /// Column-major matrices with no values.
  Array columns(const Shape& batch, std::int64_t rows, std::int64_t count) const {
    return matrix_transpose(View::fresh(type, with_matrix(batch, count, rows), &context));
  }
  Array copy(const Array& matrices, const Shape& batch) const {
    const Array result = columns(batch, matrices.shape().rbegin()[1], matrices.shape().back());
    result.assign(matrices);
    return result;
  }
  /// A row with no values for each matrix.
  Array rows(const Shape& batch, std::int64_t length, DType of) const {
    return View::fresh(of, with_row(batch, length), &context);
  }
  Array statuses(const Shape& batch) const { return View::fresh(int32, batch, &context); }
  /// `extents` are the call's m, n and k.
  DenseCall call(DenseCall::Kind kind, const Shape& batch, const std::array<std::int64_t, 3>& extents) const {
    return {kind, type, element_count(batch), extents[0], extents[1], extents[2]};
  }
  /// An emulated GPU tests what is built on a GPU's library.
  bool has_gpu_solver() const { return context.capabilities().gpu_solver || settings::emulates("gpu-shape"); }
  /// Whether the library takes this call's whole batch at once.
  bool is_batched(DenseCall::Kind kind, const Shape& batch,
                  const std::array<std::int64_t, 3>& extents) const {
    return has_gpu_solver() && call(kind, batch, extents).is_wide_batch();
  }
  void run(DenseCall::Kind kind, const Shape& batch, const std::array<std::int64_t, 3>& extents,
           std::initializer_list<Builtin::Buffer> operands, bool is_checked = false) const {
    DenseCall whole = call(kind, batch, extents);
    whole.is_checked = is_checked;
    run_dense(context, whole, operands, name);
  }
  /// Each element's column less its row.
  Array diagonals(std::int64_t side) const { return counter_array({side, side}, {-1, 1}, &context); }

  std::int64_t square_side(const Array& a) const {
    if (a.shape().back() != a.shape().rbegin()[1])
      fail<LinAlgError>("{}: shape {} is not square", name, shape_text(a.shape()));
    return a.shape().back();
  }
  /// `failed` has an element for each matrix.
  void require_none(const Array& failed, std::string_view problem) const {
    if (any(failed).item<bool>()) refuse(failed, problem);
  }
  [[noreturn]] void refuse(const Array& failed, std::string_view problem) const {
    refuse(failed.shape(), argmax(failed).item<std::int64_t>(), problem);
  }
  [[noreturn]] void refuse(const Shape& batch, std::int64_t matrix, std::string_view problem) const {
    if (batch.empty()) fail<LinAlgError>("{}: the matrix {}", name, problem);
    fail<LinAlgError>("{}: matrix {} of the batch {}", name, matrix, problem);
  }
  std::string singular() const {
    return fmt::format("is singular, as far as {} can tell; lstsq takes such a one", real_type().name());
  }

  Context& context;
  const std::string_view name;
  DType type = float32;
};

/// `b` as matrices with as many rows as `a` has.
inline Array right_side(const Array& a, const Array& b, std::string_view name) {
  if (b.ndim() == 0 || b.shape().rbegin()[b.ndim() > 1 ? 1 : 0] != a.shape().rbegin()[1])
    fail("{}: shapes {} and {} do not have the same number of rows", name, shape_text(a.shape()),
         shape_text(b.shape()));
  return b.ndim() == 1 ? expand_dims(b, {1}) : b;
}

/// The solutions for matrices that are not empty, and whether each is singular or not finite.
std::pair<Array, Array> solution_or_failure(const Factoring& job, const Array& a, const Array& b);

}  // namespace kernlink::linalg
