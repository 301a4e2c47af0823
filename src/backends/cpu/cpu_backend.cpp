#include <dlfcn.h>

#include "backends/cpu/assembly.hpp"
#include "backends/cpu/compiler.hpp"
#include "backends/cpu/cpu_module.hpp"
#include "backends/cpu/processor.hpp"
#include "backends/cpu/texture.hpp"
#include "backends/cpu/workspace.hpp"
#include "backends/host/fft.hpp"
#include "backends/host/openblas.hpp"
#include "backends/host/quicksort.hpp"
#include "base/error.hpp"
#include "base/host_memory.hpp"
#include "base/settings.hpp"
#include "base/thread_pool.hpp"
#include "device/backend.hpp"

namespace kernlink::cpu {
namespace {

/// Every call does its work before it returns, so nothing is ever queued.
class CpuBackend final : public Backend {
 public:
  CpuBackend() : processor_(this_processor()) {
    try {
      compiler_.emplace(settings::variable("KERNLINK_CXX").value_or("c++"));
    } catch (const DeviceError& error) {
      why_no_compiler_ = error.what();
    }
    info_ = {
        .name = "cpu",
        .model = processor_.model,
        .vendor = processor_.vendor,
        .compiler = compiler_ ? compiler_->version() : "",
        .language = Language::cuda,
        .memory_bytes = physical_memory_bytes(),
        .max_allocation_bytes = physical_memory_bytes(),
        .compute_units = core_count(),
        .warp_size = warp_size,
        .max_block_threads = max_block_threads,
        .max_block = {1024, 1024, 64},
        .max_grid = {2147483647, 65535, 65535},
        .shared_memory_bytes = shared_memory_bytes,
        .details = {{"compiler program", compiler_ ? compiler_->program() : "absent: " + why_no_compiler_},
                    {"vector bytes", std::to_string(vector_math_bytes())}}};
    capabilities_ = {.host_memory = true,
                     .pointer_offsets = true,
                     .survives_fork = true,
                     .blocks_progress = true,
                     .checks_accesses = true};
  }

  Address allocate(std::int64_t bytes) override {
    try {
      return reinterpret_cast<Address>(allocate_host(bytes));
    } catch (const OutOfMemory&) {
      return 0;
    }
  }

  void release(Address block, std::int64_t bytes) noexcept override {
    free_host(reinterpret_cast<std::byte*>(block), bytes);
  }

  void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    copy_host(reinterpret_cast<void*>(to + offset), from, bytes);
  }

  void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) override {
    copy_host(to, reinterpret_cast<const void*>(from + offset), bytes);
  }

  void require_compiler() const override {
    if (!compiler_) throw DeviceError(why_no_compiler_);
  }

  std::string compiler_identity() const override {
    return fmt::format("{}\n{} {} {}", compiler().identity(), processor_.vendor, processor_.model,
                       processor_.features);
  }

  bool has_header(std::string_view name) const override { return Workspace::has_header(name); }
  Binary compile(const CompileRequest& request) override { return compiler().compile(request); }

  std::unique_ptr<Module> load(const CompileRequest& request, const Binary& binary,
                               const std::string& name) override {
    return load_module(request, binary, name, stacks_);
  }

  VectorRoutine math_routine(std::string_view name, DType type) override {
    const int bytes = compiler_ ? compiler_->math_bytes() : vector_math_bytes();
    const std::string symbol = vector_routine_name(name, static_cast<int>(type.size()), bytes);
    if (symbol.empty()) return {};
    static void* const library = dlopen(vector_math_library().c_str(), RTLD_LAZY);
    if (library == nullptr) fail<DeviceError>("{} does not load", vector_math_library());
    return {dlsym(library, symbol.c_str()), bytes};
  }

  void wait(Stream /*stream*/, bool /*interruptible*/) override {}

  TextureSupport texture_support(const TextureSpec& spec) override { return cpu::texture_support(spec); }
  std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over) override {
    return cpu::make_texture(spec, over);
  }

  std::string fft_provider() override { return host::fft_provider(); }
  std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) override { return host::plan_fft(shape); }
  std::shared_ptr<DenseLibrary> open_dense(bool /*for_products*/) override {
    return {std::shared_ptr<void>(), &host::openblas()};
  }
  RowSorter row_sorter() override { return host::quicksort(); }

 private:
  const Compiler& compiler() const {
    require_compiler();
    return *compiler_;
  }

  /// Without one, the interpreter and the libraries still work.
  std::optional<Compiler> compiler_;
  std::string why_no_compiler_;
  const Processor processor_;
  Stacks stacks_;
};

}  // namespace
}  // namespace kernlink::cpu

kernlink::Discovery kernlink::discover_cpu() {
  Discovery found;
  found.backends.push_back(std::make_unique<cpu::CpuBackend>());
  return found;
}
