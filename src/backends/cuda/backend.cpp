#include "device/backend.hpp"

#include <array>

#include "backends/cuda/arithmetic_costs.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/dense.hpp"
#include "backends/cuda/fft.hpp"
#include "backends/cuda/module.hpp"
#include "backends/cuda/queue.hpp"
#include "backends/cuda/replays.hpp"
#include "backends/cuda/texture.hpp"
#include "backends/cuda/transfers.hpp"
#include "base/error.hpp"

namespace kernlink {
namespace cuda {
namespace {

/// 90 for compute capability 9.0, and 0 if the card does not answer.
int architecture_of(const Driver& driver, CUdevice device) {
  int major = 0, minor = 0;
  driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
  driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
  return major * 10 + minor;
}

class CudaBackend final : public Backend {
 public:
  CudaBackend(const Driver& driver, const Compiler& compiler, CUdevice device, int ordinal, int version)
      : device_(device),
        ordinal_(ordinal),
        compiler_(compiler),
        queue_(driver, device, fmt::format("cuda:{}", ordinal)),
        transfers_(queue_) {
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      queue_.check(driver.cuDeviceGetAttribute(&value, which, device), "describe itself");
      return value;
    };
    std::array<char, 256> model{};
    std::size_t memory = 0;
    queue_.check(driver.cuDeviceGetName(model.data(), model.size() - 1, device), "describe itself");
    queue_.check(driver.cuDeviceTotalMem(&memory, device), "describe itself");
    architecture_ = architecture_of(driver, device);
    compiler.require_target(architecture_);

    capabilities_ = {.pointer_offsets = true,
                     .queues = true,
                     .streams = true,
                     .blocks_progress = true,
                     .argument_bytes = 4096,
                     .replays = true,
                     // Cards for graphics have far fewer tensor cores beside their other units.
                     .quick_bfloat16 = architecture_ == 80 || architecture_ == 90 || architecture_ == 100,
                     .real_transforms = true,
                     .gpu_solver = true,
                     .resident_lanes = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)};
    info_ = {
        .name = fmt::format("cuda:{}", ordinal),
        .model = model.data(),
        .vendor = "NVIDIA",
        .driver = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10),
        .compiler = compiler.name(),
        .gpu = true,
        .language = Language::cuda,
        .float64 = true,
        .memory_bytes = static_cast<std::int64_t>(memory),
        .max_allocation_bytes = static_cast<std::int64_t>(memory),
        .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
        .max_block_threads = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .max_block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
        .max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                     attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                     attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
        .shared_memory_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        .details = {{"compute_capability", fmt::format("{}.{}", architecture_ / 10, architecture_ % 10)}}};
    for (const auto& [name, which] :
         {std::pair{"constant_memory_bytes", CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
          {"l2_cache_bytes", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
          {"registers_per_block", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
          {"memory_bus_bits", CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
          {"ecc", CU_DEVICE_ATTRIBUTE_ECC_ENABLED},
          {"pci_bus", CU_DEVICE_ATTRIBUTE_PCI_BUS_ID}}) {
      info_.details.emplace_back(name, std::to_string(attribute(which)));
    }
    capabilities_.costs = arithmetic_costs(
        {.architecture = architecture_,
         .units = info_.compute_units,
         .clock_khz = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
         .memory_clock_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
         .bus_bits = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
         .singles_per_double = attribute(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)});
    const auto [singles, doubles] = capabilities_.costs;
    info_.details.emplace_back("arithmetic_costs", fmt::format("float32 {}, float64 {}", singles, doubles));
  }

  Address allocate(std::int64_t bytes) override {
    const Queue::Scope scope(queue_);
    CUdeviceptr address = 0;
    const CUresult result = queue_.driver.cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return 0;
    queue_.check(result, "allocate memory");
    return address;
  }

  void release(Address block, std::int64_t /*bytes*/) noexcept override {
    queue_.quietly([&] {
      if (queue_.driver.cuCtxSynchronize() == CUDA_SUCCESS) queue_.driver.cuMemFree(block);
    });
  }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    transfers_.upload(to, offset, from, bytes, true);
  }
  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    transfers_.download(to, from, offset, bytes, true);
  }
  void start_upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    transfers_.upload(to, offset, from, bytes, false);
  }
  void start_download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    transfers_.download(to, from, offset, bytes, false);
  }
  std::shared_ptr<void> pin(void* pages, std::int64_t bytes) override { return transfers_.pin(pages, bytes); }

  std::shared_ptr<std::byte> lend_pinned(std::int64_t bytes) override {
    return transfers_.lend_pinned(bytes);
  }

  bool reaches(const Backend& other) const override {
    return dynamic_cast<const CudaBackend*>(&other) != nullptr;
  }
  void send(Backend& other, Address to, Address from, std::int64_t offset, std::int64_t bytes) override {
    const Queue::Scope scope(queue_);
    const Driver& driver = queue_.driver;
    const auto& peer = static_cast<CudaBackend&>(other);
    // Without that access the driver goes through the host. Asking for it again fails, and changes nothing.
    int direct = 0;
    driver.cuDeviceCanAccessPeer(&direct, device_, peer.device_);
    if (direct != 0) driver.cuCtxEnablePeerAccess(peer.queue_.context(), 0);
    queue_.check(driver.cuMemcpyPeerAsync(to, peer.queue_.context(), from + offset, queue_.context(), bytes,
                                          queue_.stream()),
                 "copy to another device");
  }

  std::string compiler_identity() const override {
    return fmt::format("{} sm_{}", compiler_.identity(), architecture_);
  }

  bool has_header(std::string_view name) const override { return compiler_.has_header(name); }
  Binary compile(const CompileRequest& request) override { return compiler_.compile(request, architecture_); }

  std::unique_ptr<Module> load(const CompileRequest& request, const Binary& binary,
                               const std::string& name) override {
    return load_module(queue_, binary, name, request.subject != CompileRequest::Subject::variable);
  }

  void wait(Stream stream, bool interruptible) override { queue_.wait(stream, interruptible); }

  double seconds_for(Stream stream, const std::function<void()>& queue) override {
    const auto start = queue_.record(stream, true);
    queue();
    const auto end = queue_.record(stream, true);
    queue_.wait(stream);
    return end->seconds_since(*start);
  }

  std::string fft_provider() override { return cufft_version(); }
  std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) override { return plan_cufft(queue_, shape); }

  std::shared_ptr<DenseLibrary> open_dense(bool for_products) override {
    return for_products ? open_cublas(queue_) : open_cusolver(queue_);
  }

  TextureSupport texture_support(const TextureSpec& spec) override {
    return cuda::texture_support(queue_, device_, spec);
  }
  std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over) override {
    return cuda::make_texture(queue_, spec, over);
  }

  bool owns(Address address) override {
    const Queue::Scope scope(queue_);
    int ordinal = -1;
    const CUresult result =
        queue_.driver.cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    return result == CUDA_SUCCESS && ordinal == ordinal_;
  }
  Stream make_stream() override {
    const Queue::Scope scope(queue_);
    CUstream stream = nullptr;
    queue_.check(queue_.driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "make a stream");
    return reinterpret_cast<Stream>(stream);
  }
  bool replay(std::span<const ModuleLaunch> launches) override { return replays_.replay(launches); }
  void select(Stream stream) override { queue_.select(stream); }
  std::shared_ptr<Marker> record(Stream stream, bool timed) override { return queue_.record(stream, timed); }
  void wait_for_every_stream() override {
    const Queue::Scope scope(queue_);
    queue_.check(queue_.driver.cuCtxSynchronize(), "finish its work");
  }

 private:
  const CUdevice device_;
  const int ordinal_;
  const Compiler& compiler_;
  Queue queue_;
  Transfers transfers_;
  Replays replays_{queue_};
  int architecture_ = 0;
};

const Driver& open_driver() {
  try {
    return immortal<Driver>();
  } catch (const DeviceError& error) {
    fail<DeviceError>("NVIDIA's driver does not load ({}); on a machine with an NVIDIA GPU, install it",
                      error.what());
  }
}

}  // namespace
}  // namespace cuda

Discovery discover_cuda() {
  const cuda::Driver& driver = cuda::open_driver();
  const auto check = [&](CUresult result) {
    if (result == CUDA_SUCCESS) return;
    fail<DeviceError>(
        "NVIDIA's driver does not start: {}{}", driver.describe(result),
        fork_generation() > 0 ? "; it cannot after a fork from a process that had used it" : "");
  };
  int count = 0, version = 0;
  check(driver.cuInit(0));
  watch_for_exit();
  check(driver.cuDeviceGetCount(&count));
  check(driver.cuDriverGetVersion(&version));
  if (count == 0) fail<DeviceError>("NVIDIA's driver finds no GPU");

  cuda::Machine machine{version};
  std::vector<CUdevice> devices(count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    check(driver.cuDeviceGet(&devices[ordinal], ordinal));
    machine.architectures.push_back(cuda::architecture_of(driver, devices[ordinal]));
  }
  static const auto* const compiler = new cuda::Compiler(machine);
  cuda::choose_toolkit(compiler->major_version());
  Discovery found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    found.try_to_add(fmt::format("cuda:{}", ordinal), [&] {
      return std::make_unique<cuda::CudaBackend>(driver, *compiler, devices[ordinal], ordinal, version);
    });
  }
  return found;
}

}  // namespace kernlink
