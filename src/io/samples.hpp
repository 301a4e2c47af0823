#pragma once

#include <string>

#include "kernlink/host_array.hpp"

// How values become a file's samples. A picture is scaled to the file's white, and counts keep their values.
namespace kernlink::io {

/// The finite values of some data.
struct ValueSpan {
  explicit ValueSpan(const HostView& data);

  double low = 0;
  double high = 0;
  bool has_fractions = false;
};

/// Every component in `type`, scaled so that `from_white` becomes `to_white`. These throw ArgumentError,
/// which starts with `operation`, for a value that does not fit, unless `clip` is set.
HostArray picture_samples(const HostView& data, DType type, double from_white, double to_white, bool clip,
                          const std::string& operation);
/// Every component in `type`, rounded but not scaled.
HostArray count_samples(const HostView& data, DType type, bool clip, const std::string& operation);

}  // namespace kernlink::io
