#pragma once

namespace kernlink {

/// What a device's arithmetic costs beside its memory traffic, as a multiple of what the cost model takes it
/// to.
struct ArithmeticCosts {
  double float32 = 1, float64 = 1;
};

}  // namespace kernlink
