#pragma once

#include "ops/objects/scene.hpp"

namespace kernlink::image {

/// Whether each of an array's elements is not zero, as words of 32 bits.
Array packed_bits(const Scene& scene, const Array& mask);

/// The connected objects of a mask, which is laid out as its scene's values and is not empty. They are held
/// as runs, which words.kl describes, so most work is on far fewer things than pixels.
class Objects {
 public:
  /// With `by_value`, an object's pixels are also all equal.
  Objects(const Scene& scene, const Array& mask, bool by_value = false);

  /// Each pixel's object, counted from 1 in raster order, or 0.
  Array labels() const;
  /// For each run, whether its object has a pixel that `marks` marks.
  Array touch(const Array& marks) const { return have(packed_bits(scene_, marks), 1); }
  /// For each run, whether its object has at least so many pixels.
  Array have_size(std::int64_t least) const { return have(inside_, least); }
  /// Each run's value at its pixels, and `outside` elsewhere.
  Array painted(const Array& values, int outside = 0) const;

 private:
  Array have(const Array& packed_marks, std::int64_t least) const;
  /// Words for each group.
  std::int64_t span() const { return scene_.group() > 1 ? scene_.group() : 2048; }
  std::int64_t groups() const { return divided_up(inside_.size(), span()); }
  Builtin kernel(std::string_view file) const;

  const Scene& scene_;
  Array inside_;
  Array starts_;
  Array through_;
  /// The first run of each run's object.
  Array roots_;
};

}  // namespace kernlink::image
