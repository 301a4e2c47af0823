#pragma once

#include <algorithm>

#include "base/thread_pool.hpp"
#include "kernlink/host_array.hpp"

namespace kernlink::io {

/// Applies `change` to every `Word` of so many bytes.
template <class Word, class Change>
void change_words(void* data, std::int64_t bytes, const Change& change) {
  auto* words = static_cast<Word*>(data);
  parallel_spans(bytes / sizeof(Word), 1 << 20, [&](std::int64_t begin, std::int64_t end) {
    std::transform(words + begin, words + end, words + begin, change);
  });
}

/// Reverses the bytes of each word of `size`.
inline void swap_words(void* data, std::int64_t bytes, std::int64_t size) {
  switch (size) {
    case 2:
      return change_words<std::uint16_t>(data, bytes, [](auto word) { return __builtin_bswap16(word); });
    case 4:
      return change_words<std::uint32_t>(data, bytes, [](auto word) { return __builtin_bswap32(word); });
    case 8:
      return change_words<std::uint64_t>(data, bytes, [](auto word) { return __builtin_bswap64(word); });
    default: return;
  }
}

/// Makes values of what was read from a file, whose bytes may be `swapped`.
inline void decode_in_place(HostArray& array, bool swapped) {
  const DType type = array.dtype().component();
  // Files take any byte as a bool, but in C++ only 0 and 1 are defined.
  if (type == bool_)
    change_words<std::uint8_t>(array.data(), array.nbytes(), [](auto byte) { return byte != 0; });
  if (swapped) swap_words(array.data(), array.nbytes(), type.size() / (type.is_complex() ? 2 : 1));
}

}  // namespace kernlink::io
