#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/arithmetic_costs.hpp"
#include "device/dense.hpp"
#include "device/inspection.hpp"
#include "device/stand_ins.hpp"
#include "device/texture.hpp"
#include "kernlink/device.hpp"
#include "kernlink/error.hpp"
#include "kernlink/kernel.hpp"

// The seam between the library and a kind of device. It holds no algorithm.
namespace kernlink {

/// Device memory: a pointer, or a handle that cannot be offset. Zero is none.
using Address = std::uintptr_t;

/// An in-order queue of a device: its own, another that it has made, or an application's by its handle.
using Stream = std::uintptr_t;
inline constexpr Stream own_stream = 0;
/// The one that applications use unless they choose another. The device's own is always in order with it.
inline constexpr Stream default_stream = 1;

/// The work that was on a stream at one moment.
class Marker {
 public:
  virtual ~Marker() = default;
  /// True also where that work has failed.
  virtual bool done() = 0;
  /// Holds back what is queued on `later` from now on, without waiting.
  virtual void precede(Stream later) = 0;
  /// Throws DeviceError where that work has failed.
  virtual void wait() = 0;
  /// Both were recorded `timed` on one device, and are done.
  virtual double seconds_since(const Marker& start) const = 0;
};

struct Capabilities {
  /// An `Address` is a block from `allocate_host`, so that one block can be both sides of an array.
  bool host_memory = false;
  /// A kernel can be given a pointer into the middle of a block.
  bool pointer_offsets = false;
  /// The device and its compiled code still work in a forked child.
  bool survives_fork = false;
  /// Work is queued rather than done at once, and there can be several streams.
  bool queues = false;
  /// Work can be queued on an application's streams.
  bool streams = false;
  /// A block that has started keeps running, so another may wait for it.
  bool blocks_progress = false;
  /// What a kernel's arguments may take together, where passing a small table there saves an upload.
  std::int64_t argument_bytes = 0;
  /// It can compile a kernel so that each of its accesses is checked.
  bool checks_accesses = false;
  /// It has `Backend::replay`.
  bool replays = false;
  /// Its library multiplies bfloat16 matrices well over six times as fast as float32 ones.
  bool quick_bfloat16 = false;
  /// Its library transforms real rows.
  bool real_transforms = false;
  /// Its library has `DenseCall::Kind::polar_svd`, and routines that take a wide batch in one call for all
  /// kinds but the SVDs, `form_q` and `eig`.
  bool gpu_solver = false;
  /// Its compiler can take the interpreter's kernel.
  bool interprets = true;
  ArithmeticCosts costs;
  /// How many lanes one compute unit of a GPU runs at once.
  int resident_lanes = 2048;
};

struct CompileRequest {
  enum class Subject {
    /// One of the library's own kernels. Nothing is contracted into a fused multiply-add, division and square
    /// root are correctly rounded, and `Binary::parameters` is not needed.
    builtin,
    /// A user's kernel.
    kernel,
    /// A global variable. `Binary::symbol` names it, and `Binary::parameters` describes it twice: as a buffer
    /// of its innermost elements, and as a value.
    variable,
    /// For `cpu`, a file of a whole program; see `cpu::Compiler::compile_file`.
    file
  };

  Subject subject = Subject::builtin;
  /// A whole program in the device's language. Its `#line` directives name the user's file.
  std::string source = {};
  /// The kernel or variable, as the source would name it, with any namespaces and template arguments. An
  /// overload is followed by its parameters' types, in parentheses.
  std::string entry = {};
  /// Absolute.
  std::vector<std::string> include_dirs = {};
  /// The user's, one argument each.
  std::vector<std::string> options = {};
  /// What `source` includes besides the compiler's own headers and the files in `include_dirs`.
  HeaderFiles headers = {};
  /// Whether it is for `Module::launch_checked`.
  bool checked = false;
  /// PTX or a CUBIN that has the kernel's code, under `symbol`. `source` then gives only its signature.
  std::string image = {};
  std::string symbol = {};

  /// A C++ expression for the entry's address.
  std::string address() const {
    const std::size_t types = entry.find('(');
    if (types == entry.npos) return "&" + entry;
    return "static_cast<void (*)" + entry.substr(types) + ">(&" + entry.substr(0, types) + ")";
  }
};

/// Everything that compiling gives. It is what the disk cache stores.
struct Binary {
  std::string image;
  /// The entry's name in `image`.
  std::string symbol;
  /// Names are empty where the compiler does not give them.
  std::vector<Parameter> parameters;
  std::string log;
  /// Whether all its blocks must run at once, since they wait for each other.
  bool cooperative = false;
};

struct Geometry {
  std::array<std::int64_t, 3> grid{1, 1, 1};
  std::array<std::int64_t, 3> block{1, 1, 1};
  /// How many axes the caller gave.
  int rank = 1;
  std::int64_t shared_bytes = 0;
};

struct LaunchArgument {
  enum class Kind { value, buffer, local };

  static LaunchArgument of_value(const void* bytes, std::int64_t size) {
    return {Kind::value, bytes, 0, size};
  }
  static LaunchArgument of_buffer(Address block, std::int64_t offset = 0) {
    return {Kind::buffer, nullptr, block, offset};
  }
  static LaunchArgument of_local(std::int64_t size) { return {Kind::local, nullptr, 0, size}; }

  Kind kind;
  /// A value's bytes, which need not be aligned.
  const void* bytes;
  Address block;
  /// The size of a value or of local memory, or the offset into a buffer's block.
  std::int64_t amount;
};

struct Resources {
  std::int64_t max_block_threads = 0;
  std::int64_t static_shared_bytes = 0;
  std::optional<std::int64_t> registers = {};
  std::optional<std::int64_t> private_bytes = {};
  /// The only block that the kernel can run with, where its source fixes one.
  Dimensions required_block = {};
};

/// A loaded `Binary`, with its own global variables. Any thread may destroy it, with launches still queued.
class Module {
 public:
  virtual ~Module() = default;

  virtual const Resources& resources() const = 0;
  /// Queues the kernel. The caller has checked the geometry, which is not empty, and the arguments.
  /// A fault is a DeviceError that names the kernel, from this call or a later one.
  virtual void launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) = 0;
  /// The same for one that was compiled `checked`. It throws CheckError, and has then changed no buffer.
  virtual void launch_checked(const Geometry& geometry, std::span<const LaunchArgument> arguments,
                              Inspection& /*inspection*/) {
    launch(geometry, arguments);
  }
  /// Where a global variable lies, for `upload` and `download`. None if the compiler dropped it as unused.
  virtual std::optional<Address> variable(const std::string& symbol) = 0;
};

/// What `Module::launch` would be given.
struct ModuleLaunch {
  Module* module;
  Geometry geometry;
  std::span<const LaunchArgument> arguments;
};

/// `batch` arrays of one to three `extents`, which lie one after another. They are complex, or else real rows
/// whose forward transforms keep the frequencies from 0 up, which needs `Capabilities::real_transforms`.
struct FftShape {
  Shape extents;
  std::int64_t batch;
  DType dtype;

  friend bool operator==(const FftShape&, const FftShape&) = default;
};

/// A vendor's Fourier transform of one shape.
class FftPlan {
 public:
  virtual ~FftPlan() = default;
  virtual std::int64_t work_bytes() const { return 0; }
  /// Whether `in` and `out` may differ. `in` is then left as it is.
  virtual bool reads_elsewhere() const { return false; }
  /// Queues the unscaled transform, as `Module::launch` does. The forward one has the negative exponent.
  virtual void run(Address in, Address out, Address work, bool inverse) = 0;
  /// The same times `scale`, where that costs nothing more. Otherwise it does nothing and returns false.
  virtual bool run_scaled(Address /*in*/, Address /*out*/, bool /*inverse*/, double /*scale*/) {
    return false;
  }
};

/// `rows` rows of `length` real numbers of four or eight bytes, which lie one after another.
struct SortCall {
  DType dtype;
  std::int64_t rows, length;
  bool descending;
  Address in, out;
};
/// Sorts each row as `sort` does, and returns when it is done.
using RowSorter = void (*)(const SortCall&);

/// A function of the host's that takes and gives whole vectors, by the vector ABI of x86-64.
struct VectorRoutine {
  void* address = nullptr;
  int vector_bytes = 0;
};

/// One device. Making one is cheap: the device is opened by the first call that needs it. `allocate`,
/// `select`, the transfers and `Module::launch` come one at a time; any thread may call the rest. Failures
/// are DeviceError.
class Backend {
 public:
  virtual ~Backend() = default;

  const DeviceInfo& info() const { return info_; }
  const Capabilities& capabilities() const { return capabilities_; }

  /// Aligned to `block_alignment`, or zero if there is no room.
  virtual Address allocate(std::int64_t bytes) = 0;
  /// Work that is still queued may use the block.
  virtual void release(Address block, std::int64_t bytes) noexcept = 0;

  /// Returns once `from` may be changed.
  virtual void upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) = 0;
  /// Returns once `to` is filled.
  virtual void download(void* to, Address from, std::int64_t offset, std::int64_t bytes) = 0;

  /// These may return sooner, so the host's memory must stay as it is until a later marker is done.
  virtual void start_upload(Address to, std::int64_t offset, const void* from, std::int64_t bytes) {
    upload(to, offset, from, bytes);
  }
  virtual void start_download(void* to, Address from, std::int64_t offset, std::int64_t bytes) {
    download(to, from, offset, bytes);
  }
  /// Lets the device reach whole pages of the host's directly, until the result is gone. Null if it cannot.
  virtual std::shared_ptr<void> pin(void* /*pages*/, std::int64_t /*bytes*/) { return nullptr; }
  /// Host memory for a `start_download` that would otherwise wait. Null if it would not, or if there is none.
  virtual std::shared_ptr<std::byte> lend_pinned(std::int64_t /*bytes*/) { return nullptr; }
  /// Whether `send` can write to the blocks of `other`.
  virtual bool reaches(const Backend& /*other*/) const { return false; }
  /// Queues a copy into a block of `other` that nothing else uses.
  virtual void send(Backend& /*other*/, Address /*to*/, Address /*from*/, std::int64_t /*offset*/,
                    std::int64_t /*bytes*/) {}

  /// Throws DeviceError, with what to install, if the device has no compiler.
  virtual void require_compiler() const {}
  /// Everything besides the request that the compiler's output depends on: its version, the target, our
  /// headers.
  virtual std::string compiler_identity() const = 0;
  /// Whether device code can include a header of this name that is not the user's.
  virtual bool has_header(std::string_view /*name*/) const { return false; }
  /// Throws CompileError with the compiler's log.
  virtual Binary compile(const CompileRequest& request) = 0;
  /// `name` is what messages call the kernel. For a `variable` request the module cannot be launched.
  virtual std::unique_ptr<Module> load(const CompileRequest& request, const Binary& binary,
                                       const std::string& name) = 0;

  /// With `Capabilities::host_memory`: what built-ins call for a function of C's mathematics, such as "sin".
  /// It has no address where they call the C library's plain one.
  virtual VectorRoutine math_routine(std::string_view /*name*/, DType /*type*/) { return {}; }

  /// Waits for what is on `stream`, if `interruptible` through `poll_until`.
  virtual void wait(Stream stream, bool interruptible) = 0;

  /// The seconds that the work takes which `queue` puts on `stream`, as nearly as the device can tell.
  virtual double seconds_for(Stream stream, const std::function<void()>& queue) {
    wait(stream, false);
    const auto start = std::chrono::steady_clock::now();
    queue();
    wait(stream, false);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  /// Opens the library that does Fourier transforms, and names it. Throws DeviceError with what to install.
  virtual std::string fft_provider() = 0;
  virtual std::unique_ptr<FftPlan> plan_fft(const FftShape& shape) = 0;

  /// Opens the library for products, or else the one for factorings. Throws DeviceError with what to install.
  virtual std::shared_ptr<DenseLibrary> open_dense(bool for_products) = 0;
  /// Null where the device has no routine for sorting.
  virtual RowSorter row_sorter() { return nullptr; }

  /// Its limits are zero where the device has no textures. Throws ArgumentError for what else it cannot do.
  virtual TextureSupport texture_support(const TextureSpec& spec) = 0;
  /// Null if there is no room. `over` is where the texels of one that is over a block start.
  virtual std::unique_ptr<DeviceTexture> make_texture(const TextureSpec& spec, Address over) = 0;

  /// Whether a kernel can reach `address`, as far as the device can tell.
  virtual bool owns(Address /*address*/) { return true; }
  // For a device with `Capabilities::queues`.
  /// One more, which is in order with no other and lasts as long as the device.
  virtual Stream make_stream() { return own_stream; }
  /// Chooses the stream of the transfers and launches that follow.
  virtual void select(Stream /*stream*/) {}
  virtual std::shared_ptr<Marker> record(Stream /*stream*/, bool /*timed*/) { return nullptr; }
  virtual void wait_for_every_stream() {}
  /// Queues all these built-ins in one call, if they have often come in this order. Otherwise it queues none,
  /// and returns false. It comes one at a time with `Module::launch`.
  virtual bool replay(std::span<const ModuleLaunch> /*launches*/) { return false; }

 protected:
  DeviceInfo info_;
  Capabilities capabilities_;
};

/// The devices of one back end. One that fails does not hide the others.
struct Discovery {
  std::vector<std::unique_ptr<Backend>> backends;
  std::vector<AbsentDevice> failed;

  template <class Make>
  void try_to_add(std::string name, const Make& make) {
    try {
      backends.push_back(make());
    } catch (const DeviceError& error) {
      failed.push_back({std::move(name), error.what()});
    }
  }
};

// Each of these is called once. Where there is no device to try, it throws DeviceError with the cause and
// what to install.
Discovery discover_cuda();
Discovery discover_opencl();
Discovery discover_cpu();

/// CUDA's compiler, for a GPU that need not be there.
class CrossCompiler {
 public:
  virtual ~CrossCompiler() = default;
  virtual bool has_header(std::string_view name) const = 0;
  /// Throws CompileError, and ArgumentError for an architecture that it does not know.
  virtual CompiledKernel compile_for(const CompileRequest& request,
                                     const std::string& architecture) const = 0;
};
/// Throws DeviceError with what to install.
const CrossCompiler& cuda_compiler();

}  // namespace kernlink
