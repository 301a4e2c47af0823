#pragma once

#include <optional>
#include <span>
#include <string>

#include "kernlink/io.hpp"

namespace kernlink::io {

/// An image's values as a TIFF holds them.
class TiffSamples {
 public:
  /// Refers to `data` where that needs no conversion. Without `may_pack`, samples are whole bytes. Throws
  /// ArgumentError, which starts with `operation`, for a type or a value that does not fit.
  TiffSamples(const HostView& data, const ImageProperties& image, const WriteOptions& options, bool may_pack,
              const std::string& operation);
  TiffSamples(const TiffSamples&) = delete;
  TiffSamples& operator=(const TiffSamples&) = delete;

  DType type() const { return values_.dtype().component(); }
  int bits() const { return bits_; }
  /// The value of white among the samples.
  double white() const { return white_; }
  /// Row `index` of those of `length` samples, padded to a byte. It lasts until the next call.
  std::span<const std::uint8_t> row(std::int64_t index, std::int64_t length);

 private:
  void take_picture(const ImageProperties& image, const WriteOptions& options, bool may_pack,
                    const std::string& operation);
  void take_counts(const ImageProperties& image, const WriteOptions& options, bool may_pack,
                   const std::string& operation);
  void take(HostArray samples) { values_ = converted_.emplace(std::move(samples)).view(); }

  std::optional<HostArray> converted_;
  HostView values_;
  int bits_ = 0;
  double white_;
  std::vector<std::uint8_t> packed_;
};

}  // namespace kernlink::io
