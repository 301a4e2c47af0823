// A loop for each opcode. A function's code is that of its row in the table, which the build turns from text
// into function_code.inc.
#include "interpret/host_loops.hpp"

#include <limits>
#include <utility>

#include "interpret/host_dialect.hpp"

namespace kernlink {
namespace host_math {
namespace {

using Kind = DType::Kind;

/// The types that share a function's code.
enum class Family { boolean, integer, float32, float64, complex64, complex128 };

constexpr Family family_of(DType type) {
  if (type == bool_) return Family::boolean;
  if (type.is_integer()) return Family::integer;
  if (type.is_floating()) return type == float64 ? Family::float64 : Family::float32;
  return type == complex64 ? Family::complex64 : Family::complex128;
}

template <int row, Family family>
struct Code;

// NOLINTBEGIN
#define KERNLINK_CODE(name, family, ...)                                                                     \
  template <>                                                                                                \
  struct Code<operators::name.row, Family::family> {                                                         \
    template <Kind kind, class First, class T = Held<kind>>                                                  \
    [[gnu::always_inline]] static auto of(First a, T b = {}, T c = {}) {                                     \
      using U = std::conditional_t<sizeof(T) == 8, kl_uint64, kl_uint32>;                                    \
      enum { BITS = 8 * sizeof(T), SIGNED = DType(kind).is_signed_integer(), HALF = kind == Kind::float16 }; \
      return __VA_ARGS__;                                                                                    \
    }                                                                                                        \
  };
#include "function_code.inc"
#undef KERNLINK_CODE
// NOLINTEND

template <Kind kind>
[[gnu::always_inline]] inline Held<kind> element_of(const void* elements, int index) {
  const Stored<kind> stored = static_cast<const Stored<kind>*>(elements)[index];
  if constexpr (kind == Kind::float16) {
    return kl_from_half(stored);
  } else if constexpr (kind == Kind::boolean) {
    return stored != 0;
  } else {
    return stored;
  }
}

/// `cast_code` of lower/scalar_code.cpp, before the result is rounded to its type.
template <Kind from, Kind to>
[[gnu::always_inline]] inline auto converted(Held<from> a) {
  using Part = std::conditional_t<to == Kind::complex64, float, double>;
  if constexpr (DType(from).is_complex() && to == Kind::boolean) {
    return a.x != 0 || a.y != 0;
  } else if constexpr (to == Kind::boolean) {
    return a != 0;
  } else if constexpr (DType(from).is_complex()) {
    return Held<to>{static_cast<Part>(a.x), static_cast<Part>(a.y)};
  } else if constexpr (DType(to).is_complex()) {
    return Held<to>{static_cast<Part>(a), 0};
  } else if constexpr (from == Kind::float64 && to == Kind::float16) {
    return kl_narrow_for_half(a);
  } else if constexpr (DType(from).is_floating() && DType(to).is_integer()) {
    using Limits = std::numeric_limits<Held<to>>;
    if (a != a) return Held<to>{0};
    if (a <= static_cast<Held<from>>(Limits::min())) return Limits::min();
    return a >= static_cast<Held<from>>(Limits::max()) ? Limits::max() : static_cast<Held<to>>(a);
  } else {
    return a;
  }
}

constexpr int no_single = -1;

/// The operand `single` has one value for all elements.
template <int number, int single>
[[gnu::always_inline]] inline void each_element(const HostLoop::Arrays& arrays) {
  constexpr Opcode opcode(number);
  constexpr Kind first = opcode.operand_type(0).kind(), kind = opcode.type().kind(),
                 result = opcode.result_type().kind();
  auto* const target = static_cast<Stored<result>*>(arrays.target);
  const void *const a = arrays.operands[0], *const b = arrays.operands[1], *const c = arrays.operands[2];
  const int count = arrays.count;
  const Held<kind> only = single != no_single ? element_of<kind>(single == 0 ? a : b, 0) : Held<kind>{};
#pragma GCC ivdep
  for (int index = 0; index < count; ++index) {
    Held<result> value;
    if constexpr (opcode.is_cast()) {
      value = converted<kind, result>(element_of<kind>(a, index));
    } else {
      using Own = Code<opcode.function().row, family_of(kind)>;
      if constexpr (opcode.arity() == 1) {
        value = Own::template of<kind>(element_of<kind>(a, index));
      } else if constexpr (single == 0) {
        value = Own::template of<kind>(only, element_of<kind>(b, index));
      } else if constexpr (opcode.arity() == 2) {
        value = Own::template of<kind>(element_of<first>(a, index),
                                       single == 1 ? only : element_of<kind>(b, index));
      } else {
        value = Own::template of<kind>(element_of<first>(a, index), element_of<kind>(b, index),
                                       element_of<kind>(c, index));
      }
    }
    if constexpr (result == Kind::float16) {
      target[index] = kl_to_half(value);
    } else {
      target[index] = value;
    }
  }
}

/// Whether the opcode is among those that loops spend their time in, and its code has no call. These get
/// more variants.
constexpr bool is_everyday(Opcode opcode) {
  const auto is_wide = [](DType type) { return type == float32 || type == float64 || type == int64; };
  if (!is_wide(opcode.type())) return false;
  if (opcode.is_cast()) return is_wide(opcode.result_type()) || opcode.result_type() == bool_;
  return !opcode.calls_helpers();
}

template <int number, int single>
void plain_loop(const HostLoop::Arrays& arrays, const VectorRoutine& /*unused*/) {
  each_element<number, single>(arrays);
}

#ifdef __x86_64__
template <int number, int single>
[[gnu::target("avx2")]] void wide_loop(const HostLoop::Arrays& arrays, const VectorRoutine& /*unused*/) {
  each_element<number, single>(arrays);
}
#endif

template <int number>
void set_loops(HostLoop& loop) {
  constexpr Opcode opcode(number);
  if constexpr (opcode.exists()) {
    loop.over_arrays = plain_loop<number, no_single>;
#ifdef __x86_64__
    if constexpr (is_everyday(opcode)) {
      if (!__builtin_cpu_supports("avx2")) return;
      loop.over_arrays = wide_loop<number, no_single>;
      if constexpr (opcode.arity() == 2) loop.with_single = {wide_loop<number, 0>, wide_loop<number, 1>};
    }
#endif
  }
}

/// It is a search rather than a table, which the loader would have to fill at the start of every program.
template <int first, int end>
void find_loops(int number, HostLoop& loop) {
  constexpr int middle = (first + end) / 2;
  if constexpr (first + 1 == end) {
    set_loops<first>(loop);
  } else if (number < middle) {
    find_loops<first, middle>(number, loop);
  } else {
    find_loops<middle, end>(number, loop);
  }
}

}  // namespace
}  // namespace host_math

HostLoop host_loop_for(Opcode opcode, Backend& backend) {
  host_math::use_routines_of(backend);
  HostLoop loop;
  host_math::find_loops<0, Opcode::count>(opcode.number(), loop);
  if (opcode.is_cast() || (opcode.type() != float32 && opcode.type() != float64)) return loop;

  // Code that is just one call, such as "sin(a)", takes a whole vector at a time.
  const std::string_view code = opcode.function().code_for(opcode.type());
  const std::size_t open = std::min(code.find('('), code.size());
  if (code.substr(open) != (opcode.arity() == 1 ? "(a)" : "(a, b)")) return loop;
  const VectorRoutine routine = backend.math_routine(code.substr(0, open), opcode.type());
  if (routine.address == nullptr) return loop;
  return {host_math::vector_loop(opcode.type(), opcode.arity()), {}, routine};
}

}  // namespace kernlink
