// The `__v` intrinsics, on the two halves or the four bytes of a word. They are templates, which cost nothing
// until used.
#pragma once

namespace __kl_cpu {

/// Applies `function` to each pair of `Part`s. The results are added up, or else packed as they came.
template <class Part, bool adds, class Function>
unsigned each_part(unsigned first, unsigned second, Function function) {
  constexpr int bits = 8 * sizeof(Part), most = (1 << (bits - (Part(-1) < 0))) - 1;
  const auto fit = [](int value) { return value > most ? most : value < Part(most + 1) ? most + 1 : value; };
  unsigned result = 0;
  for (int at = 0; at < 32; at += bits) {
    const unsigned value = function(int(Part(first >> at)), int(Part(second >> at)), fit);
    result += adds ? value : (value & ~(~0u << bits)) << at;
  }
  return result;
}

}  // namespace __kl_cpu

#define __KL_PARTS(name, Part, adds, value)                                                              \
  template <int = 0>                                                                                     \
  unsigned name(unsigned first, unsigned second = 0) {                                                   \
    return __kl_cpu::each_part<Part, adds>(first, second, [](int a, int b, auto fit) { return value; }); \
  }
#define __KL_PACKED(name, sign, adds, value)        \
  __KL_PARTS(__v##name##2, sign short, adds, value) \
  __KL_PARTS(__v##name##4, sign char, adds, value)
#define __KL_PACKED_EITHER(name, adds, value) \
  __KL_PACKED(name##s, signed, adds, value)   \
  __KL_PACKED(name##u, unsigned, adds, value)
#define __KL_PACKED_TEST(name, sign, test)        \
  __KL_PACKED(cmp##name, sign, false, -int(test)) \
  __KL_PACKED(set##name, sign, false, int(test))
#define __KL_PACKED_ORDER(name, test) \
  __KL_PACKED_TEST(name##s, signed, test) __KL_PACKED_TEST(name##u, unsigned, test)

__KL_PACKED(abs, signed, false, a < 0 ? -a : a)
__KL_PACKED(absss, signed, false, fit(a < 0 ? -a : a))
__KL_PACKED(neg, signed, false, -a)
__KL_PACKED(negss, signed, false, fit(-a))
__KL_PACKED(add, signed, false, a + b)
__KL_PACKED(addss, signed, false, fit(a + b))
__KL_PACKED(addus, unsigned, false, fit(a + b))
__KL_PACKED(sub, signed, false, a - b)
__KL_PACKED(subss, signed, false, fit(a - b))
__KL_PACKED(subus, unsigned, false, a < b ? 0 : a - b)
__KL_PACKED(haddu, unsigned, false, (a + b) >> 1)
// A half rounds away from zero.
__KL_PACKED_EITHER(avg, false, (a + b + (a + b >= 0)) >> 1)
__KL_PACKED_EITHER(min, false, a < b ? a : b)
__KL_PACKED_EITHER(max, false, a < b ? b : a)
__KL_PACKED_EITHER(absdiff, false, a < b ? b - a : a - b)
__KL_PACKED_EITHER(sad, true, a < b ? b - a : a - b)
__KL_PACKED_TEST(eq, unsigned, a == b)
__KL_PACKED_TEST(ne, unsigned, a != b)
__KL_PACKED_ORDER(lt, a < b)
__KL_PACKED_ORDER(le, a <= b)
__KL_PACKED_ORDER(gt, a > b)
__KL_PACKED_ORDER(ge, a >= b)
