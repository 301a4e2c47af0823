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
  bool is_full() const { return all_.size() >= 32; }
  bool is_about(const Region& region) const {
    return std::ranges::count(all_, &region, &Finding::region) > 0;
  }

  /// The first fault's report, and a message that has every faulty line. There must be one.
  CheckError error(const std::string& kernel, const Geometry& geometry, const Ordering& ordering) const;

 private:
  /// A divergent barrier explains a race, and either explains a read of what was never written.
  bool is_explained(const Finding& it) const;

  const SourceMap& source_;
  std::vector<Finding> all_;
  std::set<std::tuple<Finding::Kind, std::uint64_t, std::uint64_t, const SourceMap::Line*>> seen_;
};

}  // namespace kernlink::cpu
