#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

// Copies of elements that are not side by side, for the host's interpreter.
namespace kernlink {

/// Calls `use` with a value of a type that has so many bytes.
template <class Use>
void with_element(int size, const Use& use) {
  struct TwoWords {
    std::uint64_t low, high;
  };
  switch (size) {
    case 8: return use(std::uint64_t{});
    case 4: return use(std::uint32_t{});
    case 1: return use(std::uint8_t{});
    case 2: return use(std::uint16_t{});
    default: return use(TwoWords{});
  }
}

/// Some axes of an array. The strides count elements.
struct StridedAxes {
  int rank;
  const int* extents;
  const std::int32_t* strides;

  StridedAxes inner() const { return {rank - 1, extents + 1, strides + 1}; }
};

/// Calls `visit` with the position of each element in turn, counted from `start`.
template <class Visit>
void for_each_position(const StridedAxes& axes, std::int64_t start, Visit& visit) {
  const int extent = axes.extents[0];
  const std::int64_t stride = axes.strides[0];
  if (axes.rank > 2) {
    for (int index = 0; index < extent; ++index)
      for_each_position(axes.inner(), start + index * stride, visit);
    return;
  }
  const int rows = axes.rank == 2 ? extent : 1, length = axes.extents[axes.rank - 1];
  const std::int64_t step = axes.strides[axes.rank - 1];
  // A copy can stay in registers, where the original might be changed by any write.
  Visit own = visit;
  for (int row = 0; row < rows; ++row) {
    for (int index = 0; index < length; ++index) own(start + row * stride + index * step);
  }
  visit = own;
}

template <class Element>
struct Packer {
  std::byte* packed;
  const std::byte* spread;

  void operator()(std::int64_t position) {
    std::memcpy(packed, spread + position * std::int64_t{sizeof(Element)}, sizeof(Element));
    packed += sizeof(Element);
  }
};

template <class Element>
struct Spreader {
  std::byte* spread;
  const std::byte* packed;

  void operator()(std::int64_t position) {
    std::memcpy(spread + position * std::int64_t{sizeof(Element)}, packed, sizeof(Element));
    packed += sizeof(Element);
  }
};

/// Puts the elements side by side.
inline void pack(std::byte* packed, const std::byte* spread, int size, const StridedAxes& axes) {
  with_element(size, [&]<class Element>(Element) {
    Packer<Element> packer{packed, spread};
    for_each_position(axes, 0, packer);
  });
}

/// The reverse.
inline void spread(std::byte* spread, const std::byte* packed, int size, const StridedAxes& axes) {
  with_element(size, [&]<class Element>(Element) {
    Spreader<Element> spreader{spread, packed};
    for_each_position(axes, 0, spreader);
  });
}

inline void repeat(std::byte* target, const std::byte* value, int size, int count) {
  with_element(size, [&]<class Element>(Element element) {
    std::memcpy(&element, value, sizeof element);
    for (int index = 0; index < count; ++index)
      std::memcpy(target + index * sizeof element, &element, sizeof element);
  });
}

}  // namespace kernlink
