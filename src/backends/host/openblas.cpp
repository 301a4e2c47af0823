#include "backends/host/openblas.hpp"

#include <algorithm>
#include <complex>
#include <optional>
#include <vector>

#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "kernlink/host_array.hpp"

namespace kernlink::host {
namespace {

/// The system's OpenBLAS, or scipy-openblas, which puts `scipy_` before every name.
class Library {
 public:
  void* symbol(const char* name) const { return library_.symbol((prefix_ + name).c_str()); }

 private:
  const SharedLibrary library_{{bundled_or_system("libopenblas.so.0")}};
  const std::string prefix_ = library_.has("scipy_sgemm_") ? "scipy_" : "";
};

/// While it lives, the library starts no work on its own threads.
class OneThread {
 public:
  explicit OneThread(const Library& library)
      : set_(reinterpret_cast<void (*)(int)>(library.symbol("openblas_set_num_threads"))),
        before_(reinterpret_cast<int (*)()>(library.symbol("openblas_get_num_threads"))()) {
    set_(1);
  }
  OneThread(const OneThread&) = delete;
  OneThread& operator=(const OneThread&) = delete;
  ~OneThread() { set_(before_); }

 private:
  void (*const set_)(int);
  const int before_;
};

/// One type's routines, by their Fortran names, which take everything by address and then the lengths of
/// strings.
template <class T>
class Routines {
 public:
  Routines(const Library& library, const DenseCall& call) : library_(library), call_(call) {}

  void run() const {
    if (call_.kind == DenseCall::Kind::multiply) return multiply();
    for_each_matrix(call_.is_wide_batch(), static_cast<double>(m_) * m_ * n_,
                    [&](std::int64_t index) { run_one(index); });
  }

 private:
  using Real = decltype(std::abs(T()));
  static constexpr bool is_complex = !std::is_same_v<T, Real>;
  static constexpr std::size_t one = 1;

  void* named(const char* name) const {
    return library_.symbol(fmt::format("{}{}_", "sdcz"[2 * is_complex + (sizeof(Real) == 8)], name).c_str());
  }
  template <class... Arguments>
  static void invoke(void* routine, Arguments... arguments) {
    reinterpret_cast<void (*)(Arguments...)>(routine)(arguments...);
  }
  template <class Each>
  Each* at(int operand, std::int64_t offset) const {
    return reinterpret_cast<Each*>(call_.operands[operand].block) + offset;
  }

  /// The library shares a large matrix among the cores. With `are_shared` we share the batch instead, and
  /// keep the library to its caller's thread meanwhile, since its threads would wait for ours.
  template <class Work>
  void for_each_matrix(bool are_shared, double steps_each, const Work& work) const {
    const auto grain = static_cast<std::int64_t>(1 + 3e5 / (steps_each + 1000));
    std::optional<OneThread> one_thread;
    if (are_shared) one_thread.emplace(library_);
    parallel_spans(call_.batch, are_shared ? grain : call_.batch, [&](std::int64_t index, std::int64_t end) {
      for (; index < end; ++index) work(index);
    });
  }

  void run_one(std::int64_t index) const {
    switch (call_.kind) {
      case DenseCall::Kind::solve: return solve(index);
      case DenseCall::Kind::cholesky:
        return invoke(named("potrf"), "L", &m_, matrix(index), &m_, at<int>(1, index), one);
      case DenseCall::Kind::svd: return decompose(index);
      case DenseCall::Kind::lu: return factor(index);
      case DenseCall::Kind::eigh: return hermitian_eigen(index);
      case DenseCall::Kind::eig: return general_eigen(index);
      default: return reflect(index);
    }
  }

  void multiply() const {
    const auto &a = call_.operands[0], &b = call_.operands[1];
    const int a_leading = static_cast<int>(a.leading), b_leading = static_cast<int>(b.leading);
    const T unit = 1, zero = 0;
    if (call_.is_symmetric) {
      return invoke(named("syrk"), "L", a.transposed ? "T" : "N", &m_, &k_, &unit, at<T>(0, a.offset),
                    &a_leading, &zero, at<T>(2, 0), &m_, one, one);
    }
    const double each = static_cast<double>(m_) * n_ * k_;
    void* gemm = named("gemm");
    for_each_matrix(
        call_.batch > 1 && (each < 1e6 || call_.batch >= 4 * core_count()), each, [&](std::int64_t index) {
          invoke(gemm, a.transposed ? "T" : "N", b.transposed ? "T" : "N", &m_, &n_, &k_, &unit,
                 at<T>(0, a.offset + index * a.step), &a_leading, at<T>(1, b.offset + index * b.step),
                 &b_leading, &zero, at<T>(2, index * m_ * n_), &m_, one, one);
        });
  }

  void solve(std::int64_t index) const {
    std::vector<int> pivots(m_);
    invoke(named("gesv"), &m_, &n_, at<T>(0, index * m_ * m_), &m_, pivots.data(), at<T>(1, index * m_ * n_),
           &m_, at<int>(2, index));
  }

  void decompose(std::int64_t index) const {
    const std::int64_t m = m_, n = n_;
    std::vector<int> integers(8 * n);
    HostArray reals(dtype_of<Real>, {!is_complex ? 0
                                     : k_ == 0   ? 7 * n
                                                 : std::max(5 * n * n + 5 * n, 2 * m * n + 2 * n * n + n)});
    const auto gesdd = [&](void* work, int size) {
      const auto with = [&](auto... more) {
        invoke(named("gesdd"),
               k_ == 0    ? "N"
               : k_ == m_ ? "A"
                          : "S",
               &m_, &n_, at<T>(0, index * m * n), &m_, at<Real>(1, index * n), at<T>(3, index * m * k_), &m_,
               at<T>(4, k_ == 0 ? 0 : index * n * n), &n_, work, &size, more..., integers.data(),
               at<int>(2, index), one);
      };
      is_complex ? with(reals.data()) : with();
    };
    if (k_ > 0 && 4 * n * n > INT32_MAX) refuse_size();
    with_work(gesdd);
  }

  void factor(std::int64_t index) const {
    std::vector<int> pivots(m_);
    invoke(named("getrf"), &m_, &m_, matrix(index), &m_, pivots.data(), at<int>(2, index));
    if (call_.pivot_type() == int32) {
      std::ranges::copy(pivots, at<std::int32_t>(1, index * m_));
    } else {
      std::ranges::copy(pivots, at<std::int64_t>(1, index * m_));
    }
  }

  /// Finds the reflections of a QR factoring, or multiplies them into Q.
  void reflect(std::int64_t index) const {
    with_work([&](void* work, int size) {
      if (call_.kind == DenseCall::Kind::qr) {
        return invoke(named("geqrf"), &m_, &n_, matrix(index), &m_, at<T>(1, index * std::min(m_, n_)), work,
                      &size, at<int>(2, index));
      }
      invoke(named(is_complex ? "ungqr" : "orgqr"), &m_, &n_, &k_, matrix(index), &m_, at<T>(1, index * k_),
             work, &size, at<int>(2, index));
    });
  }

  void hermitian_eigen(std::int64_t index) const {
    const std::int64_t m = m_, most_reals = k_ > 0 ? 2 * m * m + 5 * m + 1 : m;
    if (most_reals + m > INT32_MAX) refuse_size();
    const int integer_count = 5 * m_ + 3, real_count = is_complex ? static_cast<int>(most_reals) : 0;
    std::vector<int> integers(integer_count);
    HostArray reals(dtype_of<Real>, {real_count});
    with_work([&](void* work, int size) {
      const auto with = [&](const char* name, auto... more) {
        invoke(named(name), k_ > 0 ? "V" : "N", "L", &m_, matrix(index), &m_, at<Real>(1, index * m), work,
               &size, more..., integers.data(), &integer_count, at<int>(2, index), one, one);
      };
      is_complex ? with("heevd", reals.data(), &real_count) : with("syevd");
    });
  }

  void general_eigen(std::int64_t index) const {
    auto* values = at<std::complex<Real>>(1, index * m_);
    T* vectors = at<T>(3, index * m_ * k_);
    // A complex routine's workspace, and a real one's real and imaginary parts.
    std::vector<Real> reals(2 * call_.m);
    with_work([&](void* work, int size) {
      const char* job = k_ > 0 ? "V" : "N";
      if constexpr (is_complex) {
        invoke(named("geev"), "N", job, &m_, matrix(index), &m_, values, nullptr, &m_, vectors, &m_, work,
               &size, reals.data(), at<int>(2, index), one, one);
      } else {
        invoke(named("geev"), "N", job, &m_, matrix(index), &m_, reals.data(), &reals[m_], nullptr, &m_,
               vectors, &m_, work, &size, at<int>(2, index), one, one);
        for (int place = 0; place < m_; ++place) values[place] = {reals[place], reals[m_ + place]};
      }
    });
  }

  T* matrix(std::int64_t index) const { return at<T>(0, index * m_ * n_); }

  /// Calls `routine` to learn the size of the workspace that it wants, and then with one.
  template <class Routine>
  void with_work(const Routine& routine) const {
    T wanted = 0;
    routine(&wanted, -1);
    // A float32 may hold the size rounded down.
    const double size = std::real(wanted) * 1.000001 + 1;
    if (size > INT32_MAX) refuse_size();
    routine(HostArray(dtype_of<T>, {static_cast<std::int64_t>(size)}).data(), static_cast<int>(size));
  }

  [[noreturn]] void refuse_size() const {
    fail("a matrix of {} by {} is too large for OpenBLAS's 32-bit sizes", m_, n_);
  }

  const Library& library_;
  const DenseCall& call_;
  const int m_ = static_cast<int>(call_.m), n_ = static_cast<int>(call_.n), k_ = static_cast<int>(call_.k);
};

class OpenBlas final : public DenseLibrary {
 public:
  std::string name() const override {
    const auto words =
        split(reinterpret_cast<const char* (*)()>(library_.symbol("openblas_get_config"))(), ' ');
    return fmt::format("OpenBLAS {}", words.at(1));
  }

  void run(const DenseCall& call, std::uintptr_t /*work*/, std::int64_t /*work_bytes*/) override {
    // A result's last bits depend on the number of threads, which `OneThread` changes for every caller.
    const Lock lock(mutex_);
    if (call.dtype == float32) Routines<float>(library_, call).run();
    if (call.dtype == float64) Routines<double>(library_, call).run();
    if (call.dtype == complex64) Routines<std::complex<float>>(library_, call).run();
    if (call.dtype == complex128) Routines<std::complex<double>>(library_, call).run();
  }

  void* routine(const char* name) const { return library_.symbol(name); }

 private:
  const Library library_;
  Mutex mutex_;
};

}  // namespace

DenseLibrary& openblas() { return opened<OpenBlas>("OpenBLAS", "libopenblas0"); }
void* openblas_routine(const char* name) { return static_cast<OpenBlas&>(openblas()).routine(name); }

}  // namespace kernlink::host
