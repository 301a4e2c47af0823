#pragma once

#include <algorithm>

#include "base/thread_pool.hpp"
#include "kernlink/host_array.hpp"

namespace kernlink::io {

/// Applies `change` to every `Word` of the array's bytes.
template <class Word, class Change>
void change_words(HostArray& array, const Change& change) {
  auto* words = static_cast<Word*>(array.data());
  parallel_spans(array.nbytes() / sizeof(Word), 1 << 20, [&](std::int64_t begin, std::int64_t end) {
    std::transform(words + begin, words + end, words + begin, change);
  });
}

/// Makes values of what was read from a file, whose bytes may be `swapped`.
inline void decode_in_place(HostArray& array, bool swapped) {
  // Files take any byte as a bool, but in C++ only 0 and 1 are defined.
  if (array.dtype() == bool_) change_words<std::uint8_t>(array, [](auto byte) { return byte != 0; });
  switch (swapped ? array.dtype().component().size() / (array.dtype().is_complex() ? 2 : 1) : 1) {
    case 2: return change_words<std::uint16_t>(array, [](auto word) { return __builtin_bswap16(word); });
    case 4: return change_words<std::uint32_t>(array, [](auto word) { return __builtin_bswap32(word); });
    case 8: return change_words<std::uint64_t>(array, [](auto word) { return __builtin_bswap64(word); });
    default: return;
  }
}

}  // namespace kernlink::io
