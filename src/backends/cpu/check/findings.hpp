#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "backends/cpu/check/finding.hpp"

namespace kernlink::cpu {

/// The faults of one launch: the first of each kind at each instruction.
class Findings {
 public:
  explicit Findings(const SourceMap& source) : source_(source) {}

  /// Leaves out a race that a comment accepts.
  void add(const Finding& it);
  bool empty() const { return all_.empty(); }
  /// Whether to stop the kernel, which its faults may have sent into an endless loop.
  bool is_full() const { return all_.size() >= 32 || count_ >= 1 << 20; }
  bool is_about(const Region& region) const {
    return std::ranges::count(all_, &region, &Finding::region) > 0;
  }

  /// The first fault's report, and a message that has every faulty line. There must be one.
  CheckError error(const std::string& kernel, const Geometry& geometry, const Ordering& ordering) const;

 private:
  bool is_accepted(const Finding& race) const;
  /// A divergent barrier explains a race, and either explains a read of what was never written.
  bool is_explained(const Finding& it) const;

  const SourceMap& source_;
  std::vector<Finding> all_;
  /// Whether each kind of fault between two instructions counts.
  std::map<std::tuple<Finding::Kind, std::uint64_t, std::uint64_t, const SourceMap::Line*>, bool> seen_;
  std::int64_t count_ = 0;
};

}  // namespace kernlink::cpu
