#include "queue/context.hpp"

#include "kernlink/error.hpp"

#include "queue/inspect.hpp"

namespace kernlink {

Context::Context(std::unique_ptr<Backend> backend)
    : DeviceMemory(std::move(backend)),
      info_(DeviceMemory::info()),
      work_shape_(kernlink::work_shape(info_)) {
  if (settings::emulates("no-float64")) info_.float64 = false;
  // A trace shows each launch, and waits for it.
  if ((capabilities().replays || settings::emulates("gpu-shape")) && !settings::trace())
    launch_list = std::make_unique<LaunchList>(*this);
}

void Context::launch(Gate& gate, const Program& program, const Geometry& geometry,
                     std::span<const LaunchArgument> arguments) {
  if (program.checked) [[unlikely]]
    return inspect(*this, gate, program, geometry, arguments);
  queue(gate, program, geometry, [&] { program.module->launch(geometry, arguments); });
}

double Context::seconds_for(const std::function<void()>& work) {
  return backend().seconds_for(stream_of(streams().of_this_thread()), work);
}

std::shared_ptr<FftPlan> Context::fft_plan(const FftShape& shape) {
  // Destroying a plan may wait for the device, so those that go outlive the lock.
  decltype(plans_) evicted;
  Lock lock(plans_mutex_);
  const auto found = std::ranges::find(plans_, shape, &decltype(plans_)::value_type::first);
  if (found != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, found);
    return found->second;
  }
  lock.unlock();
  std::shared_ptr<FftPlan> plan;
  try {
    plan = backend().plan_fft(shape);
  } catch (const OutOfMemory&) {
    // A library takes its tables from the driver, which idle blocks and other plans may have filled.
    trim();
    plan = backend().plan_fft(shape);
  }
  lock.lock();
  plans_.emplace_front(shape, plan);
  if (plans_.size() > 16) evicted.splice(evicted.end(), plans_, std::prev(plans_.end()));
  return plan;
}

DenseLibrary& Context::dense_library(bool for_products) {
  const Lock lock(plans_mutex_);
  auto& library = dense_libraries_[for_products ? 0 : 1];
  if (!library) library = backend().open_dense(for_products);
  return *library;
}

void Context::forget_latest_results() {
  if (const Lock lock = try_lock_queue()) latest_results = {};
}

void Context::trim() {
  forget_latest_results();
  DeviceMemory::trim();
  decltype(plans_) evicted;
  const Lock lock(plans_mutex_);
  evicted.swap(plans_);
}

DType resolve_type(DType type, Precision precision, Context* home) {
  if (type.kind() != DType::Kind::real && type.kind() != DType::Kind::complex) return type;
  if (precision == Precision::single) return type.is_complex() ? complex64 : float32.vector(type.width());
  const DType wide = type.is_complex() ? complex128 : float64.vector(type.width());
  return precision == Precision::double_ ? wide : supported_type(wide, home);
}

}  // namespace kernlink
