#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "kernlink/dtype.hpp"

// The part of the seam for a vendor's dense linear algebra.
namespace kernlink {

/// One call on a batch of column-major matrices of floats or complex numbers, whose extents are from 1 to
/// 2^31 - 1.
struct DenseCall {
  /// Each names its operands. Those of a factoring lie one after another with no gaps, and the first is
  /// destroyed.
  enum class Kind {
    /// a (m, k), b (k, n), and their product (m, n), which has no gaps.
    multiply,
    /// a (m, m), which becomes its LU factors; b (m, n), which becomes the solution; a status for each
    /// matrix.
    solve,
    /// a (m, m), whose lower triangle becomes its factor; a status for each, which is 0 if it was positive
    /// definite.
    cholesky,
    /// a (m, n) with m >= n; its n real singular values; a status for each; and unless k is 0, u (m, k) and
    /// vh (n, n).
    svd,
    /// The same by way of the polar decomposition, but with v in place of vh, and k is not 0. A status is not
    /// 0 where it could not be exact. It needs `Capabilities::gpu_solver`.
    polar_svd,
    /// a (m, m), which becomes its LU factors; the row that each was exchanged with, counted from 1, in
    /// `pivot_type`; a status for each matrix.
    lu,
    /// a (m, n), which becomes R with the reflections below it; their min(m, n) scales; a status for each.
    qr,
    /// a (m, n) with k reflections in its first columns, which becomes Q; their scales; a status for each.
    form_q,
    /// a (m, m), of which the lower triangle is read, and which unless k is 0 becomes the eigenvectors; its m
    /// real eigenvalues; a status for each.
    eigh,
    /// a (m, m); its m complex eigenvalues; a status for each; and unless k is 0, the eigenvectors (m, m) in
    /// a's type, packed as LAPACK packs them.
    eig
  };

  struct Operand {
    std::uintptr_t block = 0;
    std::int64_t block_bytes = 0;
    bool written = false;
    /// For a factor of a product, in elements: where it starts, and how far apart its columns and its
    /// matrices lie.
    std::int64_t offset = 0, leading = 0, step = 0;
    bool transposed = false;
  };

  Kind kind;
  DType dtype;
  std::int64_t batch, m, n, k;
  bool allow_tf32 = false;
  std::array<Operand, 5> operands = {};
  // These two are for a float32 product on a device with `Capabilities::quick_bfloat16`.
  /// The factors are bfloat16, and start their blocks.
  bool has_bfloat16_factors = false;
  /// The product is added to what the result holds.
  bool adds = false;
  /// The second factor is the first's transpose, and only the lower triangle of the product need be written.
  bool is_symmetric = false;
  /// A `qr` or an `eigh` of a side up to `longest_batched_side` may use a routine for batches, which unlike
  /// LAPACK's goes wrong where squares leave the range of the type. The caller checks the result.
  bool is_checked = false;
  /// The most workspace to ask for, where that serves only for speed.
  std::int64_t spare_bytes = 0;

  static constexpr std::int64_t longest_batched_side = 512;

  /// Whether its matrices are so many and so small that they had better be factored side by side.
  bool is_wide_batch() const {
    const std::int64_t side = std::max(m, kind == Kind::solve ? m : n);
    return kind != Kind::multiply && side <= longest_batched_side &&
           batch >= std::max<std::int64_t>(side / 16, 2);
  }
  DType pivot_type() const { return is_wide_batch() ? int32 : int64; }
};

class DenseLibrary {
 public:
  virtual ~DenseLibrary() = default;

  /// With its version.
  virtual std::string name() const = 0;
  /// The operands have no blocks yet.
  virtual std::int64_t work_bytes(const DenseCall& /*call*/) { return 0; }
  /// Queues the call, as `Module::launch` does.
  virtual void run(const DenseCall& call, std::uintptr_t work, std::int64_t work_bytes) = 0;
};

}  // namespace kernlink
