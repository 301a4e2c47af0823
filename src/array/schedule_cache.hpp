#pragma once

#include <map>
#include <set>

#include "array/launching.hpp"

namespace kernlink {

/// The schedules of the graphs that one device has met lately.
class ScheduleCache {
 public:
  struct Found {
    std::shared_ptr<Runnable> runnable;
    /// For its launchers. It is empty if nothing has moved.
    ir::Offsets moves;
  };
  Found find(Context& context, const ir::Graph& graph, ir::Fusing fusing);

  /// Whether the last few long graphs were all new, as they are in a loop over slices that grow or shrink.
  bool keeps_missing() const { return long_misses_ >= 3; }
  /// Whether it has met no such graph, here or in `find`. It has from now on.
  bool is_new(const ir::Graph& graph);

 private:
  struct Entry {
    std::shared_ptr<Runnable> runnable;
    /// Those of the graph that it was made for.
    ir::Offsets origins;
    /// Unless this is 0, the graph runs unfused, and is fused once it has come so many more times.
    int uses_until_fused = 0;
  };

  Entry make_entry(Context& context, const ir::Graph& graph, ir::Fusing fusing, bool may_put_off);
  bool admits_kernels_of(Context& context, const Runnable& runnable);

  std::map<std::pair<Hash, ir::Fusing>, Entry> entries_;
  std::size_t nodes_ = 0;
  std::int64_t long_misses_ = 0;
  /// Graphs that have been met, and have no entry.
  std::set<Hash> met_;
  /// By a kernel's name, how many kernels of several small results have been compiled at first sight.
  std::map<std::string, int> arrangements_;
};

}  // namespace kernlink
