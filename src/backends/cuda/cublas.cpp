#include <algorithm>
#include <complex>

#include "backends/cuda/dense.hpp"
#include "backends/cuda/toolkit.hpp"
#include "base/error.hpp"

extern "C" {
int cublasGetProperty(int property, int* value);
int cublasCreate_v2(void** handle);
int cublasSetStream_v2(void* handle, CUstream stream);
int cublasSetWorkspace_v2(void* handle, CUdeviceptr work, std::size_t bytes);
int cublasGemmEx(void* handle, int a_transposed, int b_transposed, int m, int n, int k, const void* alpha,
                 CUdeviceptr a, int a_type, int a_leading, CUdeviceptr b, int b_type, int b_leading,
                 const void* beta, CUdeviceptr c, int c_type, int c_leading, int arithmetic, int algorithm);
int cublasGemmStridedBatchedEx(void* handle, int a_transposed, int b_transposed, int m, int n, int k,
                               const void* alpha, CUdeviceptr a, int a_type, int a_leading, long long a_step,
                               CUdeviceptr b, int b_type, int b_leading, long long b_step, const void* beta,
                               CUdeviceptr c, int c_type, int c_leading, long long c_step, int batch,
                               int arithmetic, int algorithm);
}

namespace kernlink::cuda {
namespace {

struct CublasFunctions {
  static constexpr int allocation_failed = 3, single = 68, wide = 70, tf32 = 77, any_algorithm = -1,
                       bfloat16 = 14;
  SharedLibrary library{library_paths(Library::cublas)};

  KERNLINK_IMPORT(cublasGetProperty);
  KERNLINK_IMPORT(cublasCreate_v2);
  KERNLINK_IMPORT(cublasSetStream_v2);
  KERNLINK_IMPORT(cublasSetWorkspace_v2);
  KERNLINK_IMPORT(cublasGemmEx);
  KERNLINK_IMPORT(cublasGemmStridedBatchedEx);
};

void check_cublas(int status) {
  if (status == CublasFunctions::allocation_failed) fail<OutOfMemory>("cuBLAS has no room for its own data");
  if (status != 0) fail<DeviceError>("cuBLAS failed with status {}", status);
}

/// It lasts as long as its device, which is never destroyed.
class Cublas final : public DenseLibrary {
 public:
  explicit Cublas(Queue& queue) : queue_(queue) {}

  std::string name() const override {
    int major = 0, minor = 0;
    check_cublas(api_.cublasGetProperty(0, &major));
    check_cublas(api_.cublasGetProperty(1, &minor));
    return fmt::format("cuBLAS {}.{}", major, minor);
  }

  /// Room to split the sums of a small product, up to what NVIDIA advises for its largest GPUs. It is ample,
  /// since with room for only the parts' own results such a product takes up to twice as long.
  std::int64_t work_bytes(const DenseCall& call) override {
    if (call.kind != DenseCall::Kind::multiply) return 2 * table_bytes(call) + 4 * call.m * call.batch;
    const std::int64_t padded =
        std::min<std::int64_t>(rounded_up(call.m, 128) * rounded_up(call.n, 128), 1 << 20);
    const std::int64_t parts = std::min<std::int64_t>(call.k / 32, 1024);
    return std::clamp<std::int64_t>(std::min(padded * call.dtype.size() * parts, call.spare_bytes), 1 << 16,
                                    32 << 20);
  }

  void run(const DenseCall& call, Address work, std::int64_t work_bytes) override {
    const Queue::Scope scope(queue_);
    if (handle_ == nullptr) check_cublas(api_.cublasCreate_v2(&handle_));
    // Choosing a stream forgets the workspace.
    check_cublas(api_.cublasSetStream_v2(handle_, queue_.stream()));
    if (call.kind != DenseCall::Kind::multiply) return factor(call, work);
    check_cublas(api_.cublasSetWorkspace_v2(handle_, work, work_bytes));
    multiply(call);
  }

 private:
  void multiply(const DenseCall& call) const {
    const bool is_wide = call.dtype == float64 || call.dtype == complex128;
    const std::complex<float> single_one = 1;
    const std::complex<double> wide_one = 1, zero = 0;
    const auto &a = call.operands[0], &b = call.operands[1];
    const int type = data_type(call.dtype);
    const int factor_type = call.has_bfloat16_factors ? CublasFunctions::bfloat16 : type;
    const auto narrow = [](std::int64_t extent) { return static_cast<int>(extent); };
    const int m = narrow(call.m), n = narrow(call.n), k = narrow(call.k);
    const void* alpha = is_wide ? static_cast<const void*>(&wide_one) : &single_one;
    const void* beta = call.adds ? alpha : &zero;
    const CUdeviceptr a_start = a.block + a.offset * call.dtype.size(),
                      b_start = b.block + b.offset * call.dtype.size();
    int arithmetic = call.allow_tf32 ? CublasFunctions::tf32 : CublasFunctions::single;
    if (is_wide) arithmetic = CublasFunctions::wide;
    if (call.is_symmetric && !call.allow_tf32) {
      return invoke(call, "syrk_v2", 0, a.transposed ? 1 : 0, m, k, alpha, a_start, narrow(a.leading), beta,
                    call.operands[2].block, m);
    }
    // Only the routine for one product splits a long inner axis among the multiprocessors.
    if (call.batch == 1) {
      return check_cublas(api_.cublasGemmEx(handle_, a.transposed ? 1 : 0, b.transposed ? 1 : 0, m, n, k,
                                            alpha, a_start, factor_type, narrow(a.leading), b_start,
                                            factor_type, narrow(b.leading), beta, call.operands[2].block,
                                            type, m, arithmetic, CublasFunctions::any_algorithm));
    }
    check_cublas(api_.cublasGemmStridedBatchedEx(
        handle_, a.transposed ? 1 : 0, b.transposed ? 1 : 0, m, n, k, alpha, a_start, factor_type,
        narrow(a.leading), a.step, b_start, factor_type, narrow(b.leading), b.step, beta,
        call.operands[2].block, type, m, call.m * call.n, narrow(call.batch), arithmetic,
        CublasFunctions::any_algorithm));
  }

  /// `work` has room for two tables of addresses, and then the pivots.
  void factor(const DenseCall& call, Address work) const {
    const int m = static_cast<int>(call.m), n = static_cast<int>(call.n),
              batch = static_cast<int>(call.batch);
    const bool is_qr = call.kind == DenseCall::Kind::qr, is_lu = call.kind == DenseCall::Kind::lu;
    const CUdeviceptr matrices = write_table(queue_, work, call, 0, call.m * (is_qr ? n : m));
    const auto second_table = [&](std::int64_t elements) {
      return write_table(queue_, work + table_bytes(call), call, 1, elements);
    };
    // It is set only for a wrong argument, which the status tells too.
    int wrong_argument = 0;
    if (is_qr)
      return invoke(call, "geqrfBatched", m, n, matrices, m, second_table(std::min(m, n)), &wrong_argument,
                    batch);
    const CUdeviceptr pivots = is_lu ? call.operands[1].block : work + 2 * table_bytes(call);
    invoke(call, "getrfBatched", m, matrices, m, pivots, call.operands[2].block, batch);
    if (is_lu) return;
    invoke(call, "getrsBatched", 0, m, n, matrices, m, pivots, second_table(call.m * n), m, &wrong_argument,
           batch);
  }

  /// Calls a routine that has a name for each type.
  template <class... Arguments>
  void invoke(const DenseCall& call, std::string_view name, Arguments... arguments) const {
    void* routine = api_.library.symbol(fmt::format("cublas{}{}", letter_of(call.dtype), name).c_str());
    check_cublas(reinterpret_cast<int (*)(void*, Arguments...)>(routine)(handle_, arguments...));
  }

  Queue& queue_;
  const CublasFunctions& api_ = opened<CublasFunctions>("cuBLAS", toolkit_advice());
  void* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<DenseLibrary> open_cublas(Queue& queue) { return std::make_unique<Cublas>(queue); }

}  // namespace kernlink::cuda
