#include "backends/host/quicksort.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/shape.hpp"
#include "base/shared_library.hpp"
#include "base/thread_pool.hpp"

namespace kernlink::host {
namespace {

/// The members of `hwy::Sorter`, a class that holds one pointer. The library takes 4 ms to start, so it is
/// opened at first use rather than linked, and they go by their mangled names.
struct Highway {
  SharedLibrary library{{bundled_or_system("libhwy_contrib.so.1")}};

  template <class... Arguments>
  using Member = void (*)(void** sorter, Arguments...);
  Member<> construct = reinterpret_cast<Member<>>(library.symbol("_ZN3hwy6SorterC1Ev"));
  Member<> destroy = reinterpret_cast<Member<>>(library.symbol("_ZN3hwy6Sorter6DeleteEv"));
  void* sort_32 = library.symbol("_ZNK3hwy6SorterclEPjmNS_13SortAscendingE");
  void* sort_64 = library.symbol("_ZNK3hwy6SorterclEPmmNS_13SortAscendingE");
};

/// One thread's sorter of elements that have the size of `Bits`. It gives the library only unsigned keys,
/// since Highway has no order for NaN, and does not keep the order of the two zeros.
template <class Bits>
class KeySorter {
 public:
  explicit KeySorter(const SortCall& call) : call_(call) { highway_.construct(&sorter_); }
  KeySorter(const KeySorter&) = delete;
  KeySorter& operator=(const KeySorter&) = delete;
  ~KeySorter() { highway_.destroy(&sorter_); }

  void sort_row(std::int64_t row) {
    const Bits* in = reinterpret_cast<const Bits*>(call_.in) + row * call_.length;
    Bits* out = reinterpret_cast<Bits*>(call_.out) + row * call_.length;
    if (call_.dtype.is_floating()) {
      sort_floats(in, out, call_.length);
    } else {
      sort_integers(in, out, call_.length);
    }
  }

 private:
  using Float = std::conditional_t<sizeof(Bits) == 4, float, double>;
  static constexpr int top = 8 * sizeof(Bits) - 1;
  static constexpr Bits sign = Bits{1} << top;
  static constexpr Bits infinity = std::bit_cast<Bits>(std::numeric_limits<Float>::infinity());

  /// Keys rise from the NaNs that have a sign, through the numbers with -0 before 0, to the other NaNs.
  static constexpr Bits key_of(Bits bits) { return bits ^ (-(bits >> top) | sign); }
  static constexpr Bits bits_of(Bits key) { return key ^ (((key >> top) - 1) | sign); }

  void sort_keys(Bits* keys, std::int64_t length) {
    void* member = sizeof(Bits) == 4 ? highway_.sort_32 : highway_.sort_64;
    reinterpret_cast<Highway::Member<Bits*, std::size_t>>(member)(&sorter_, keys, length);
  }

  void sort_integers(const Bits* in, Bits* out, std::int64_t length) {
    const Bits flip = (call_.dtype.is_signed_integer() ? sign : 0) ^ (call_.descending ? ~Bits{0} : 0);
    const auto flipped = [flip](Bits bits) { return bits ^ flip; };
    std::transform(in, in + length, out, flipped);
    sort_keys(out, length);
    std::transform(out, out + length, out, flipped);
  }

  void sort_floats(const Bits* in, Bits* out, std::int64_t length) {
    const Bits flip = call_.descending ? sign : 0;
    Bits* const end = out + length;
    std::transform(in, in + length, out, [flip](Bits bits) { return key_of(bits ^ flip); });
    sort_keys(out, length);

    Bits* const first = std::lower_bound(out, end, key_of(sign | infinity));
    const std::int64_t numbers = std::upper_bound(first, end, key_of(infinity)) - first;
    Bits* const zeros = std::lower_bound(first, end, key_of(sign));
    Bits* const zeros_end = std::upper_bound(zeros, end, key_of(0));
    const bool has_both_zeros = zeros != zeros_end && zeros[0] != zeros_end[-1];
    if (first != out) std::copy(first, first + numbers, out);
    std::transform(out, out + numbers, out, [flip](Bits key) { return bits_of(key) ^ flip; });

    // Elements that are equal but have different bits keep the order that they came in.
    if (has_both_zeros)
      std::copy_if(in, in + length, out + (zeros - first), [](Bits bits) { return (bits & ~sign) == 0; });
    if (numbers < length)
      std::copy_if(in, in + length, out + numbers, [](Bits bits) { return (bits & ~sign) > infinity; });
  }

  const Highway& highway_ = immortal<Highway>();
  const SortCall& call_;
  void* sorter_ = nullptr;
};

template <class Bits>
void sort_rows_of(const SortCall& call) {
  parallel_spans(call.rows, divided_up(8192, call.length), [&](std::int64_t row, std::int64_t end) {
    KeySorter<Bits> sorter(call);
    for (; row < end; ++row) sorter.sort_row(row);
  });
}

void sort_rows(const SortCall& call) {
  call.dtype.size() == 4 ? sort_rows_of<std::uint32_t>(call) : sort_rows_of<std::uint64_t>(call);
}

}  // namespace

RowSorter quicksort() {
  static const RowSorter sorter = []() -> RowSorter {
    try {
      immortal<Highway>();
      return sort_rows;
    } catch (const DeviceError&) {
      return nullptr;
    }
  }();
  return sorter;
}

}  // namespace kernlink::host
