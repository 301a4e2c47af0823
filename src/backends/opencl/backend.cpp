#include "device/backend.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>

#include "backends/opencl/chunk.hpp"
#include "backends/opencl/compiler.hpp"
#include "backends/opencl/dense.hpp"
#include "backends/opencl/division_trap.hpp"
#include "backends/opencl/fft.hpp"
#include "backends/opencl/mapping.hpp"
#include "backends/opencl/module.hpp"
#include "backends/opencl/pocl_cache.hpp"
#include "backends/opencl/queue.hpp"
#include "backends/opencl/rusticl.hpp"
#include "backends/opencl/texture.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/settings.hpp"

namespace kernlink {
namespace opencl {
namespace {

class OpenclBackend final : public Backend {
 public:
  OpenclBackend(cl_platform_id platform, cl_device_id device, const std::string& name)
      : queue_(device, name),
        staging_([this](std::int64_t bytes) { return make_chunk(queue_, bytes); }),
        stages_(about<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE ||
                settings::emulates("separate-memory")) {
    if (is_rusticl(device)) require_sound_rusticl(device);
    const auto text = [&](cl_device_info property) { return about<std::string>(property); };
    const auto bytes = [&](cl_device_info property) {
      return static_cast<std::int64_t>(about<cl_ulong>(property));
    };
    const auto block = about<std::array<std::size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();
    info_ = {
        .name = name,
        .model = text(CL_DEVICE_NAME),
        .vendor = text(CL_DEVICE_VENDOR),
        .driver = platform_name(device) + " " + text(CL_DRIVER_VERSION),
        .compiler = text(CL_DEVICE_OPENCL_C_VERSION),
        .gpu = (about<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
        .language = Language::opencl,
        .float64 = text(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos,
        .memory_bytes = bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation_bytes = bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .compute_units = static_cast<int>(about<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
        .warp_size = 0,
        .max_block_threads = static_cast<std::int64_t>(about<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE)),
        .max_block = {static_cast<std::int64_t>(block[0]), static_cast<std::int64_t>(block[1]),
                      static_cast<std::int64_t>(block[2])},
        .max_grid = {most_blocks, most_blocks, most_blocks},
        .shared_memory_bytes = bytes(CL_DEVICE_LOCAL_MEM_SIZE),
        .details = {{"platform", query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_VERSION)},
                    {"version", text(CL_DEVICE_VERSION)},
                    {"clock_mhz", std::to_string(about<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY))},
                    {"constant_memory_bytes", std::to_string(bytes(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE))},
                    {"extensions", text(CL_DEVICE_EXTENSIONS)}}};
    // Where llvmpipe has float64, its sines of large numbers and some factorings are wrong.
    if (info_.model.starts_with("llvmpipe") && !settings::emulates("llvmpipe-float64")) info_.float64 = false;
    capabilities_.queues = true;
    // Mesa inlines every call, so it takes minutes over the interpreter, and llvmpipe then crashes.
    capabilities_.interprets = !is_rusticl(device);
    if (info_.gpu)
      capabilities_.argument_bytes =
          static_cast<std::int64_t>(about<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE));
  }

  Address allocate(std::int64_t bytes) override {
    cl_int code = CL_SUCCESS;
    Owned<cl_mem> owner(api().clCreateBuffer(queue_.context(), CL_MEM_READ_WRITE, bytes, nullptr, &code));
    // A GPU's driver finds the memory only when the buffer is first used, which would be too late to make
    // room. Migrating it would do too, but NVIDIA's driver crashes over that while other threads use the
    // queue.
    if (const cl_uchar zero = 0; owner && info_.gpu)
      code = api().clEnqueueFillBuffer(queue_.handle(), owner.get(), &zero, 1, 0, 1, 0, nullptr, nullptr);
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY) return 0;
    // Drivers give this both for lack of memory and after a kernel's fault, when the queue cannot finish
    // either.
    if (code == CL_OUT_OF_RESOURCES && queue_.finish_all()) return 0;
    queue_.check(code, "allocate memory");
    return reinterpret_cast<Address>(owner.release());
  }

  void release(Address block, std::int64_t /*bytes*/) noexcept override {
    if (!queue_.alive() || queue_.faults.faulted()) return;
    // Until the queue is done with the block, its memory is not free for the allocation that may come next.
    queue_.finish_all();
    api().clReleaseMemObject(buffer_at(block));
  }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    if (stages_) return staging_.upload(to, offset, from, bytes, reinterpret_cast<Stream>(queue_.handle()));
    queue_.check(api().clEnqueueWriteBuffer(queue_.handle(), buffer_at(to), CL_TRUE, offset, bytes, from, 0,
                                            nullptr, nullptr),
                 "upload");
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    if (stages_) return staging_.download(to, from, offset, bytes);
    queue_.check(api().clEnqueueReadBuffer(queue_.handle(), buffer_at(from), CL_TRUE, offset, bytes, to, 0,
                                           nullptr, nullptr),
                 "download");
  }

  void start_download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    queue_.check(api().clEnqueueReadBuffer(queue_.handle(), buffer_at(from), CL_FALSE, offset, bytes, to, 0,
                                           nullptr, nullptr),
                 "download");
  }

  std::shared_ptr<std::byte> lend_pinned(std::int64_t bytes) override {
    return stages_ ? staging_.lend(bytes) : nullptr;
  }

  /// Each device has its own context, so a buffer can go straight to another only where mapping it is free.
  bool reaches(const Backend& other) const override {
    return !stages_ && dynamic_cast<const OpenclBackend*>(&other) != nullptr;
  }
  void send(Backend& other, Address to, Address from, std::int64_t offset, std::int64_t bytes) override {
    const Mapping mapping(queue_, from, offset + bytes, false);
    Queue& theirs = static_cast<OpenclBackend&>(other).queue_;
    theirs.check(api().clEnqueueWriteBuffer(theirs.handle(own_stream), buffer_at(to), CL_TRUE, 0, bytes,
                                            reinterpret_cast<const void*>(mapping.address() + offset), 0,
                                            nullptr, nullptr),
                 "copy from another device");
  }

  std::string compiler_identity() const override {
    return fmt::format("{} {} {} {}", info_.model, info_.driver, info_.details[0].second,
                       info_.details[1].second);
  }

  Binary compile(const CompileRequest& request) override { return opencl::compile(queue_, request); }

  std::unique_ptr<Module> load(const CompileRequest& request, const Binary& binary,
                               const std::string& name) override {
    return make_module(queue_, load_kernel(queue_, request, binary), name, info_.gpu);
  }

  void wait(Stream stream, bool interruptible) override {
    if (interruptible && queue_.is_open())
      poll_until([end = queue_.record(stream)] { return end->done(); }, info_.gpu);
    queue_.wait(stream);
  }
  Stream make_stream() override { return queue_.make_stream(); }
  void select(Stream stream) override { queue_.select(stream); }
  std::shared_ptr<Marker> record(Stream stream, bool /*timed*/) override { return queue_.record(stream); }

  TextureSupport texture_support(const TextureSpec& spec) override {
    return opencl::texture_support(queue_, info_, spec);
  }
  std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over) override {
    return opencl::make_texture(queue_, spec, over);
  }

  std::shared_ptr<DenseLibrary> open_dense(bool for_products) override {
    return opencl::open_dense(queue_, info_, for_products);
  }
  std::string fft_provider() override { return opencl::fft_provider(info_); }
  std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) override {
    return opencl::plan_fft(queue_, info_, shape);
  }

 private:
  template <class T>
  T about(cl_device_info property) const {
    return query<T>(api().clGetDeviceInfo, queue_.device, property);
  }

  Queue queue_;
  Staging staging_;
  const bool stages_;
};

/// What `clGetPlatformIDs` or `clGetDeviceIDs` lists. Both report an empty list as an error.
template <class Id, class Function, class... Arguments>
std::vector<Id> list(Function function, Arguments... arguments) {
  cl_uint count = 0;
  if (function(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Id> ids(count);
  if (count > 0 && function(arguments..., count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

/// Khronos's loader splits OCL_ICD_FILENAMES where it lies, which would leave child processes with only its
/// first driver.
std::vector<cl_platform_id> list_platforms() {
  char* const drivers = std::getenv("OCL_ICD_FILENAMES");
  const std::string whole = drivers != nullptr ? drivers : "";
  auto platforms = list<cl_platform_id>(api().clGetPlatformIDs);
  std::ranges::copy(whole, drivers);
  return platforms;
}

}  // namespace
}  // namespace opencl

Discovery discover_opencl() {
  using namespace opencl;
  constexpr std::string_view advice = "your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU";
  try {
    api();
  } catch (const DeviceError& error) {
    fail<DeviceError>("the OpenCL loader does not load ({}); install ocl-icd-libopencl1, and {}",
                      error.what(), advice);
  }
  const DivisionTrap trap;
  const PoclCacheSetting cache_setting;
  Discovery found;
  std::string absence = fmt::format("no OpenCL platform has a device; install {}", advice);
  const auto platforms = list_platforms();
  for (std::size_t platform = 0; platform < platforms.size(); ++platform) {
    if (is_pocl(platforms[platform]) && !pocl_cache().problem.empty()) {
      absence = pocl_cache().problem;
      continue;
    }
    const auto devices = list<cl_device_id>(api().clGetDeviceIDs, platforms[platform], CL_DEVICE_TYPE_ALL);
    for (std::size_t device = 0; device < devices.size(); ++device) {
      const std::string name = fmt::format("opencl:{}.{}", platform, device);
      found.try_to_add(
          name, [&] { return std::make_unique<OpenclBackend>(platforms[platform], devices[device], name); });
    }
  }
  if (found.backends.empty() && found.failed.empty()) throw DeviceError(absence);
  watch_for_exit();
  return found;
}

}  // namespace kernlink
