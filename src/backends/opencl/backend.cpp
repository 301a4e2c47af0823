#include "device/backend.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <map>

#include "backends/opencl/compiler.hpp"
#include "backends/opencl/dense.hpp"
#include "backends/opencl/division_trap.hpp"
#include "backends/opencl/fft.hpp"
#include "backends/opencl/mapping.hpp"
#include "backends/opencl/queue.hpp"
#include "backends/opencl/texture.hpp"
#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/settings.hpp"
#include "device/staging.hpp"

namespace kernlink {
namespace opencl {
namespace {

cl_mem buffer_at(Address address) { return reinterpret_cast<cl_mem>(address); }

class OpenclModule final : public Module {
 public:
  OpenclModule(Queue& queue, Owned<cl_kernel> kernel, std::string name, bool on_gpu)
      : queue_(queue), kernel_(std::move(kernel)), name_(std::move(name)), on_gpu_(on_gpu) {
    const auto fixed = about<std::array<std::size_t, 3>>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    resources_.max_block_threads = static_cast<std::int64_t>(about<std::size_t>(CL_KERNEL_WORK_GROUP_SIZE));
    resources_.static_shared_bytes = static_cast<std::int64_t>(about<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE));
    resources_.private_bytes = about<cl_ulong>(CL_KERNEL_PRIVATE_MEM_SIZE);
    if (fixed[0] > 0) {
      resources_.required_block = Dimensions(fixed[0], fixed[1], fixed[2]);
      resources_.required_block.rank = fixed[2] > 1 ? 3 : fixed[1] > 1 ? 2 : 1;
    }
  }
  ~OpenclModule() override { queue_.discard(kernel_.release()); }

  const Resources& resources() const override { return resources_; }

  void launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) override {
    std::map<Address, Owned<cl_mem>> parts;
    for (cl_uint index = 0; index < arguments.size(); ++index) {
      LaunchArgument argument = arguments[index];
      const bool is_buffer = argument.kind == LaunchArgument::Kind::buffer;
      if (is_buffer && argument.amount != 0) argument.block = part_of(argument, parts);
      check(api().clSetKernelArg(kernel_.get(), index, is_buffer ? sizeof(cl_mem) : argument.amount,
                                 is_buffer ? &argument.block : argument.bytes),
            "set an argument");
    }
    std::array<std::size_t, 3> local{}, global{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      local[axis] = geometry.block[axis];
      global[axis] = geometry.grid[axis] * geometry.block[axis];
    }
    queue_.check(api().clEnqueueNDRangeKernel(queue_.handle(), kernel_.get(), geometry.rank, nullptr,
                                              global.data(), local.data(), 0, nullptr, nullptr),
                 "launch the kernel");
    queue_.faults.note_launch(name_, noted_);
    if (!on_gpu_) queue_.drain_at_thread_exit();
    queue_.check(api().clFlush(queue_.handle()), "launch the kernel");
  }

  std::optional<Address> variable(const std::string& /*symbol*/) override { return {}; }

 private:
  /// The buffer that starts at an argument's offset, which is a guard zone's size. One that is passed twice
  /// is one buffer, since two that overlap may not be used together.
  static Address part_of(const LaunchArgument& argument, std::map<Address, Owned<cl_mem>>& parts) {
    Owned<cl_mem>& part = parts[argument.block];
    if (part) return reinterpret_cast<Address>(part.get());
    const auto start = static_cast<std::size_t>(argument.amount);
    const cl_buffer_region region{
        start, query<std::size_t>(api().clGetMemObjectInfo, buffer_at(argument.block), CL_MEM_SIZE) - start};
    cl_int code = CL_SUCCESS;
    part.reset(
        api().clCreateSubBuffer(buffer_at(argument.block), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code));
    check(code, "take a part of a buffer");
    return reinterpret_cast<Address>(part.get());
  }

  template <class T>
  T about(cl_kernel_work_group_info property) const {
    return query<T>(api().clGetKernelWorkGroupInfo, kernel_.get(), queue_.device, property);
  }

  Queue& queue_;
  Owned<cl_kernel> kernel_;
  const std::string name_;
  const bool on_gpu_;
  Resources resources_;
  std::uint64_t noted_ = 0;
};

/// Drivers pin a buffer that is allocated on the host, and see that when its mapping is used in a transfer.
class OpenclChunk final : public PinnedChunk {
 public:
  OpenclChunk(Queue& queue, std::int64_t bytes) : queue_(queue) {
    cl_int code = CL_SUCCESS;
    buffer_.reset(api().clCreateBuffer(queue.context(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &code));
    queue.check(code, "pin host memory");
    data_ = api().clEnqueueMapBuffer(queue.idle_handle(), buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                     0, bytes, 0, nullptr, nullptr, &code);
    queue.check(code, "pin host memory");
  }
  ~OpenclChunk() override {
    if (!queue_.alive() || queue_.faults.faulted()) {
      std::ignore = buffer_.release();
      return;
    }
    api().clEnqueueUnmapMemObject(queue_.idle_handle(), buffer_.get(), data_, 0, nullptr, nullptr);
    api().clFinish(queue_.idle_handle());
  }

  std::byte* data() override { return static_cast<std::byte*>(data_); }
  void start_upload(Address to, std::int64_t offset, std::int64_t bytes) override {
    start(api().clEnqueueWriteBuffer, to, offset, bytes);
  }
  void start_download(Address from, std::int64_t offset, std::int64_t bytes) override {
    start(api().clEnqueueReadBuffer, from, offset, bytes);
  }
  void wait() override {
    if (cl_event event = done_.get()) queue_.check(api().clWaitForEvents(1, &event), "finish a transfer");
  }

 private:
  template <class Transfer>
  void start(Transfer transfer, Address block, std::int64_t offset, std::int64_t bytes) {
    cl_event event = nullptr;
    queue_.check(
        transfer(queue_.handle(), buffer_at(block), CL_FALSE, offset, bytes, data_, 0, nullptr, &event),
        "start a transfer");
    done_.reset(event);
    queue_.check(api().clFlush(queue_.handle()), "start a transfer");
  }

  Queue& queue_;
  Owned<cl_mem> buffer_;
  void* data_ = nullptr;
  Owned<cl_event> done_;
};

class OpenclBackend final : public Backend {
 public:
  OpenclBackend(cl_platform_id platform, cl_device_id device, const std::string& name)
      : queue_(device, name),
        staging_([this](std::int64_t bytes) { return std::make_unique<OpenclChunk>(queue_, bytes); }),
        stages_(about<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE ||
                settings::emulates("separate-memory")) {
    const auto text = [&](cl_device_info property) { return about<std::string>(property); };
    const auto bytes = [&](cl_device_info property) {
      return static_cast<std::int64_t>(about<cl_ulong>(property));
    };
    const auto block = about<std::array<std::size_t, 3>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const auto platform_name = query<std::string>(api().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    constexpr std::int64_t most_blocks = std::numeric_limits<std::int32_t>::max();
    info_ = {
        .name = name,
        .model = text(CL_DEVICE_NAME),
        .vendor = text(CL_DEVICE_VENDOR),
        .driver = platform_name + " " + text(CL_DRIVER_VERSION),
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
    capabilities_.queues = true;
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
    if (stages_ && bytes >= Staging::threshold) return staging_.upload(to, offset, from, bytes);
    queue_.check(api().clEnqueueWriteBuffer(queue_.handle(), buffer_at(to), CL_TRUE, offset, bytes, from, 0,
                                            nullptr, nullptr),
                 "upload");
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    if (stages_ && bytes >= Staging::threshold) return staging_.download(to, from, offset, bytes);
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
    return std::make_unique<OpenclModule>(queue_, load_kernel(queue_, request, binary), name, info_.gpu);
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
  if (count > 0) check(function(arguments..., count, ids.data(), nullptr), "list its devices");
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

Backends discover_opencl() {
  using namespace opencl;
  constexpr std::string_view advice = "your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU";
  try {
    api();
  } catch (const DeviceError& error) {
    fail<DeviceError>("the OpenCL loader does not load ({}); install ocl-icd-libopencl1, and {}",
                      error.what(), advice);
  }
  const DivisionTrap trap;
  Backends backends;
  const auto platforms = list_platforms();
  for (std::size_t platform = 0; platform < platforms.size(); ++platform) {
    const auto devices = list<cl_device_id>(api().clGetDeviceIDs, platforms[platform], CL_DEVICE_TYPE_ALL);
    for (std::size_t device = 0; device < devices.size(); ++device) {
      backends.push_back(std::make_unique<OpenclBackend>(platforms[platform], devices[device],
                                                         fmt::format("opencl:{}.{}", platform, device)));
    }
  }
  if (backends.empty()) fail<DeviceError>("no OpenCL platform has a device; install {}", advice);
  watch_for_exit();
  return backends;
}

}  // namespace kernlink
