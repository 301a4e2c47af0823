#pragma once

#include <functional>

#include "ops/objects/scene.hpp"

namespace kernlink::image {

/// One pass over a page of labels, which totals expressions of tally.kl for each label.
class Tally {
 public:
  /// Gives a row with an entry for each label from 0, once the tally has run.
  using Column = std::function<Array()>;

  /// `labels` and `values` are addressable, and the labels are below `count`.
  Tally(const Scene& scene, Array labels, Array values, std::int64_t count)
      : scene_(scene), labels_(std::move(labels)), values_(std::move(values)), count_(count) {}
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;

  /// Of integers, in int64.
  Column sum(std::string term);
  /// Of reals from -1 to 1, each of which counts to within 2^-60.
  Column sum_of_shares(std::string term);
  /// Of unsigned words, in uint32.
  Column greatest(std::string word);
  /// How an expression spells a label's entry in `column`.
  std::string given(const Array& column);

  /// Does nothing if there is nothing to total.
  void run();

 private:
  DType real() const { return supported_type(float64, &scene_.context); }

  const Scene& scene_;
  const Array labels_;
  const Array values_;
  const std::int64_t count_;
  std::vector<std::string> sums_, shares_, greatest_;
  std::vector<Array> given_;
  Array sum_cells_, greatest_cells_;
};

}  // namespace kernlink::image
