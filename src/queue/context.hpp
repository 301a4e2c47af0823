#pragma once

#include <fmt/format.h>

#include <atomic>
#include <list>
#include <memory>
#include <optional>
#include <span>

#include "base/trace.hpp"
#include "compile/dialect.hpp"
#include "compile/program_cache.hpp"
#include "memory/device_memory.hpp"
#include "memory/gate.hpp"
#include "queue/launch_list.hpp"

namespace kernlink {

class Interpreter;

/// Everything that the library keeps for one device. Contexts are never destroyed.
class Context : public DeviceMemory {
 public:
  explicit Context(std::unique_ptr<Backend> backend);

  static Context& of(Device device) { return *device.context_; }
  static Context& of(const std::optional<Device>& device) { return of(device ? *device : default_device()); }
  /// Null for storage that has no home yet.
  static Context* home_of(const Storage& storage) { return static_cast<Context*>(storage.home()); }
  Device device() { return Device(*this); }

  /// The back end's, less whatever KERNLINK_EMULATE takes away.
  const DeviceInfo& info() const { return info_; }
  const WorkShape& work_shape() const { return work_shape_; }

  std::shared_ptr<Program> build(ProgramSource source) {
    return programs_.build(backend(), std::move(source));
  }
  Prepared prepare_builtin(ProgramSource source) {
    return programs_.prepare_builtin(backend(), std::move(source));
  }
  std::shared_ptr<Program> builtin(const std::string& key, const std::function<Prepared()>& prepared) {
    return programs_.builtin(backend(), key, prepared);
  }
  bool is_on_disk(const ProgramSource& source) const { return ProgramCache::is_on_disk(backend(), source); }
  bool has_builtin(const std::string& key) { return programs_.has_builtin(key); }

  /// The one way that a kernel is queued. It commits `gate`, from which the arguments' addresses come.
  void launch(Gate& gate, const Program& program, const Geometry& geometry,
              std::span<const LaunchArgument> arguments);
  /// The same, where `start` gives it to the module.
  template <class Start>
  void queue(Gate& gate, const Program& program, const Geometry& geometry, const Start& start) {
    queue(program, geometry, start);
    gate.commit();
  }
  /// The same for a `Backlog`, whose commands have passed their gates.
  template <class Start>
  void queue(const Program& program, const Geometry& geometry, const Start& start) {
    const auto describe = [&] {
      return fmt::format("launch {}, grid {}, block {}{}", program.name, fmt::join(geometry.grid, "x"),
                         fmt::join(geometry.block, "x"), program.checked ? ", checked" : "");
    };
    command(describe, start);
    count_launch();
  }
  void count_launch() {
    // The queue lock is held, so this need not be one atomic step.
    launches_.store(launches_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  /// How long the device takes over what `work` queues, under the queue lock.
  double seconds_for(const std::function<void()>& work);

  /// The last few are kept until `trim`. Throws DeviceError where the device's library is absent.
  std::shared_ptr<FftPlan> fft_plan(const FftShape& shape);
  /// The library for products, or else the one for factorings. Throws DeviceError where that is absent.
  DenseLibrary& dense_library(bool for_products);
  void trim();

  KernelStats kernel_stats() const { return {launches_, programs_.compiles()}; }

  /// Null unless the device can replay launches.
  std::unique_ptr<LaunchList> launch_list;

  /// Null until it is first needed; see interpret/interpreter.hpp.
  std::atomic<Interpreter*> interpreter = nullptr;

  /// Small arrays whose memory serves again once the program has let go of them; see array/direct.cpp.
  struct LatestResults {
    std::array<Array, 16> arrays;
    std::array<std::int64_t, 16> capacities = {};
    std::size_t count = 0;
  };
  /// Under the queue lock.
  LatestResults latest_results;
  /// Does nothing while another thread has the queue.
  void forget_latest_results();

 private:
  DeviceInfo info_;
  const WorkShape work_shape_;
  ProgramCache programs_;
  Mutex plans_mutex_;
  /// The most lately used first.
  std::list<std::pair<FftShape, std::shared_ptr<FftPlan>>> plans_;
  std::array<std::shared_ptr<DenseLibrary>, 2> dense_libraries_;
  std::atomic<std::int64_t> launches_ = 0;
};

/// What `real` or `complex` is on `home`, or on the default device if that is null. Other types stay as they
/// are.
DType resolve_type(DType type, Precision precision, Context* home);
constexpr bool needs_float64(DType type) { return type.component() == float64 || type == complex128; }
/// `type`, or its 32-bit counterpart where the device has no float64.
inline DType supported_type(DType type, Context* home) {
  if (!needs_float64(type) || (home != nullptr ? home->info() : default_device().info()).float64) return type;
  return type == complex128 ? complex64 : float32.vector(type.width());
}

}  // namespace kernlink
