#include "interpret/host_math.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace kernlink::host_math {
namespace {

std::atomic<Backend*> provider = nullptr;

#ifdef __x86_64__
// NOLINTBEGIN(bugprone-macro-parentheses)
/// The width of a vector decides which registers carry it, so each width needs its own instruction set.
#define KERNLINK_WHOLE_VECTORS(bytes, instructions)                                                       \
  [[gnu::target(instructions)]] void whole_vectors_of_##bytes(void* routine, char* target, const char* a, \
                                                              const char* b, std::size_t total) {         \
    using Vector [[gnu::vector_size(bytes), gnu::aligned(1), gnu::may_alias]] = float;                    \
    const auto function = reinterpret_cast<Vector (*)(Vector, Vector)>(routine);                          \
    for (std::size_t at = 0; at < total; at += bytes) {                                                   \
      *reinterpret_cast<Vector*>(target + at) =                                                           \
          function(*reinterpret_cast<const Vector*>(a + at), *reinterpret_cast<const Vector*>(b + at));   \
    }                                                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
KERNLINK_WHOLE_VECTORS(16, "sse2")
KERNLINK_WHOLE_VECTORS(32, "avx2")
KERNLINK_WHOLE_VECTORS(64, "avx512f")
#undef KERNLINK_WHOLE_VECTORS
#endif

/// A routine of one operand ignores the register that holds `b`.
void whole_vectors([[maybe_unused]] const VectorRoutine& routine, [[maybe_unused]] void* target,
                   [[maybe_unused]] const void* a, [[maybe_unused]] const void* b,
                   [[maybe_unused]] std::size_t bytes) {
#ifdef __x86_64__
  constexpr std::array by_width{whole_vectors_of_16, whole_vectors_of_32, whole_vectors_of_64};
  by_width[routine.vector_bytes / 32](routine.address, static_cast<char*>(target),
                                      static_cast<const char*>(a), static_cast<const char*>(b), bytes);
#endif
}

template <class Real, int arity>
void over_vectors(const HostLoop::Arrays& arrays, const VectorRoutine& routine) {
  const int lanes = routine.vector_bytes / static_cast<int>(sizeof(Real)), whole = arrays.count & -lanes;
  const auto* a = static_cast<const Real*>(arrays.operands[0]);
  const auto* b = static_cast<const Real*>(arrays.operands[arity - 1]);
  auto* target = static_cast<Real*>(arrays.target);
  if (whole > 0) whole_vectors(routine, target, a, b, whole * sizeof(Real));
  if (whole == arrays.count) return;

  // The last element fills the spare lanes, so that none of them holds a slow special case.
  std::array<Real, 64 / sizeof(Real)> last_a, last_b, results;
  for (int lane = 0; lane < lanes; ++lane) {
    last_a[lane] = a[std::min(whole + lane, arrays.count - 1)];
    last_b[lane] = b[std::min(whole + lane, arrays.count - 1)];
  }
  whole_vectors(routine, results.data(), last_a.data(), last_b.data(), routine.vector_bytes);
  std::copy_n(results.data(), arrays.count - whole, target + whole);
}

}  // namespace

void use_routines_of(Backend& backend) { provider = &backend; }

VectorRoutine routine_for(std::string_view name, DType type) {
  return provider.load()->math_routine(name, type);
}

HostLoop::Function vector_loop(DType type, int arity) {
  if (type == float32) return arity == 1 ? over_vectors<float, 1> : over_vectors<float, 2>;
  return arity == 1 ? over_vectors<double, 1> : over_vectors<double, 2>;
}

}  // namespace kernlink::host_math
