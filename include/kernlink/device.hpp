#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace kernlink {

class Context;

/// The language of a kernel's source.
enum class Language { cuda, opencl };

struct DeviceInfo {
  /// "cpu", "cuda:0" or "opencl:0.0".
  std::string name;
  std::string model;
  std::string vendor;
  std::string driver;
  std::string compiler;
  bool gpu = false;
  /// The language of the users' kernels that it runs.
  Language language = Language::cuda;
  bool float64 = true;
  std::int64_t memory_bytes = 0;
  std::int64_t max_allocation_bytes = 0;
  /// Multiprocessors, or cores.
  int compute_units = 0;
  /// 0 where the language has no warps.
  int warp_size = 0;
  std::int64_t max_block_threads = 0;
  std::array<std::int64_t, 3> max_block{};
  std::array<std::int64_t, 3> max_grid{};
  /// The most shared (in OpenCL, local) memory that one block can have.
  std::int64_t shared_memory_bytes = 0;
  /// Whatever else the driver reports, as name and value.
  std::vector<std::pair<std::string, std::string>> details;
};

/// A handle to one device. A name is accepted wherever a device is.
class Device {
 public:
  /// Takes "cpu", "cuda", "cuda:1", "opencl" or "opencl:PLATFORM.DEVICE". Throws ArgumentError for another
  /// spelling, and DeviceError, with the reason and what to install, where the device is absent.
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name)) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}

  const std::string& name() const { return info().name; }
  const DeviceInfo& info() const;

  friend bool operator==(Device, Device) = default;

 private:
  friend class Context;
  explicit Device(Context& context) : context_(&context) {}

  Context* context_;
};

std::ostream& operator<<(std::ostream& stream, Device device);

/// Every device, best first: CUDA GPUs, OpenCL GPUs, `cpu`, other OpenCL devices.
std::vector<Device> devices();
/// The last device set, or else KERNLINK_DEVICE, or else the best one.
Device default_device();
void set_default_device(Device device);
/// Whether `Device(name)` exists. Throws ArgumentError for a name that no device could have.
bool available(std::string_view name);

/// A kind of device ("cuda", "opencl" or "cpu") of which none works, or one device that does not while others
/// of its kind do, with the cause and what to install.
struct AbsentDevice {
  std::string name;
  std::string reason;
};
std::vector<AbsentDevice> absent_devices();

/// A kind of work that a device leaves to a vendor's library, such as "fft".
struct Routine {
  std::string name;
  /// The library and its version, or else empty, with the cause and what to install in `reason`.
  std::string provider;
  std::string reason;
};
/// Opens those libraries.
std::vector<Routine> routines(std::optional<Device> device = {});

/// Waits for the work queued on one device, or on all that are in use. Throws DeviceError if any of it
/// failed.
void synchronize(std::optional<Device> device = {});

/// Has `check` called about 50 times a second by any thread that waits for a GPU or an OpenCL device. What it
/// throws ends the wait and reaches the caller; the queued work goes on. Null removes it.
void set_interrupt_check(void (*check)());

/// How far a job of several pieces has come. Its last report has `done` equal to `total`.
struct Progress {
  std::string_view operation;
  std::int64_t done;
  std::int64_t total;
};
/// Has `callback` called by the thread that runs such a job, after each piece. What it throws ends the job
/// and reaches the caller. An empty one removes it.
void set_progress_callback(std::function<void(const Progress&)> callback);

struct MemoryStats {
  /// Device memory that arrays hold, in whole blocks.
  std::int64_t live_bytes = 0;
  /// Free blocks that are kept for reuse.
  std::int64_t cached_bytes = 0;
  /// The most `live_bytes` since the limit was last set.
  std::int64_t peak_bytes = 0;
  std::int64_t limit_bytes = 0;
  std::int64_t uploads = 0;
  std::int64_t downloads = 0;
  /// Arrays that were moved to the host to make room.
  std::int64_t spills = 0;
};

struct KernelStats {
  std::int64_t launches = 0;
  /// Runs of the compiler. A kernel found in the disk cache is not one.
  std::int64_t compiles = 0;
};

// Each of these takes the default device where none is given.
MemoryStats memory_stats(std::optional<Device> device = {});
KernelStats kernel_stats(std::optional<Device> device = {});
/// Bounds live and cached bytes together, moving arrays to the host if they exceed it. No value lifts the
/// limit.
void set_memory_limit(std::optional<std::int64_t> bytes, std::optional<Device> device = {});
/// Gives cached blocks and FFT plans back to the system.
void trim(std::optional<Device> device = {});

/// The library's version, as "MAJOR.MINOR.PATCH".
std::string_view version();

}  // namespace kernlink
#pragma GCC visibility pop
