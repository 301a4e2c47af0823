#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "kernlink/array.hpp"
#include "kernlink/texture.hpp"

#pragma GCC visibility push(default)
namespace kernlink {

/// The size of a block or a launch along one, two or three axes, x first.
struct Dimensions {
  /// Not given.
  constexpr Dimensions() = default;
  constexpr Dimensions(std::int64_t x) : x(x), rank(1) {}
  constexpr Dimensions(std::int64_t x, std::int64_t y) : x(x), y(y), rank(2) {}
  constexpr Dimensions(std::int64_t x, std::int64_t y, std::int64_t z) : x(x), y(y), z(z), rank(3) {}

  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
  int rank = 0;

  friend constexpr bool operator==(const Dimensions&, const Dimensions&) = default;
};

/// Each macro's name and value.
using Defines = std::map<std::string, std::string>;

struct KernelOptions {
  /// May be left out where the source has one kernel. It may carry template arguments, and for an overload
  /// its parameters' types: "scale(float*, int)".
  std::string name = {};
  /// The block of launches that give none.
  Dimensions block = {};
  Defines defines = {};
  std::vector<std::filesystem::path> include_dirs = {};
  /// For the device's compiler, one argument each.
  std::vector<std::string> options = {};
  /// What `Real_t` is.
  Precision precision = Precision::automatic;
  /// Told from the source or the file's extension by default.
  std::optional<Language> language = {};
  /// For PTX or a CUBIN, the parameters as CUDA C++ declares them: "const float* in, float* out, int n". Any
  /// structs come first, each with its semicolon.
  std::optional<std::string> signature = {};
};

struct LaunchOptions {
  /// Counts threads, and is rounded up to whole blocks. With neither this nor `grid`, the largest array
  /// decides.
  Dimensions threads = {};
  /// Counts blocks.
  Dimensions grid = {};
  Dimensions block = {};
  /// CUDA's dynamic shared memory, in bytes.
  std::int64_t shared = 0;
  std::optional<Device> device = {};
  /// Whether to look for faults, and throw CheckError for them. KERNLINK_CHECK gives the default.
  std::optional<bool> check = {};
};

/// One of a kernel's parameters, as the compiler sees it.
struct Parameter {
  enum class Kind {
    /// A number, a vector or a struct.
    value,
    /// A pointer to device memory.
    buffer,
    /// An OpenCL `__local` pointer.
    local,
    /// Something that no argument fits, such as a pointer to a pointer.
    other,
    /// A `cudaTextureObject_t`, or an OpenCL image that is read.
    texture,
    /// A `cudaSurfaceObject_t`, or an OpenCL image that is written.
    surface,
    /// An OpenCL `sampler_t`.
    sampler
  };

  /// Empty where the source does not show it.
  std::string name;
  /// Its type in the kernel's language, such as "const float*".
  std::string type;
  Kind kind = Kind::value;
  /// The type of the value or of the buffer's elements. None for a struct or `void`.
  std::optional<DType> dtype;
  /// The size and alignment on the device of the value, or of one of the buffer's elements (1 for `void`).
  std::int64_t size = 0;
  std::int64_t alignment = 0;
  /// Whether it is a buffer that is not `const`.
  bool writable = false;
};

struct KernelInfo {
  std::string name;
  Language language;
  Device device;
  std::vector<Parameter> parameters;
  std::string build_log;
  std::int64_t max_block_threads;
  std::int64_t static_shared_bytes;
  /// Per thread, where the device reports them.
  std::optional<std::int64_t> registers;
  std::optional<std::int64_t> private_bytes;
};

/// A kernel's code for a GPU that need not be there.
struct CompiledKernel {
  std::string name;
  /// Its name in `ptx` and `cubin`.
  std::string symbol;
  std::string architecture;
  std::vector<Parameter> parameters;
  std::string build_log;
  std::string ptx;
  std::string cubin;
  std::int64_t static_shared_bytes = 0;
  /// Per thread.
  std::int64_t registers = 0;
  std::int64_t private_bytes = 0;
  std::int64_t spilled_bytes = 0;
};

/// What the reads, or the writes, of one array on one line of a kernel would cost a GPU.
struct AccessPattern {
  std::string file;
  int line;
  std::string array;
  /// Whether the array is in shared memory.
  bool shared;
  bool writes;
  /// How often a warp makes the access.
  std::int64_t requests = 0;
  /// The sectors of 32 bytes that those move, or in shared memory their passes over the banks.
  std::int64_t transactions = 0;
  /// The fewest that could move as many bytes.
  std::int64_t ideal = 0;

  /// Whether it is uncoalesced, or has bank conflicts.
  bool wasteful() const;
  std::string text() const;
};

/// The times of a kernel's launches, without compiling or transfers.
struct Timing {
  double median_ms, min_ms, max_ms;
  std::int64_t launches;
};

struct TuneOptions {
  /// Every block is tried with every choice of the macros' values.
  std::vector<Dimensions> block = {};
  std::map<std::string, std::vector<std::string>> defines = {};
  /// Sets those of a variant's launch options that depend on its macros or its block.
  std::function<void(const Defines&, LaunchOptions&)> adjust = {};
  /// How far a float may be from the first variant's, as a part of that plus the mean magnitude of those that
  /// differ. By default it is 1e-2, 1e-4 and 1e-9 for float16, float32 and float64.
  std::optional<double> tolerance = {};
};
struct Tuning;

/// The argument for an OpenCL `__local` pointer.
struct Local {
  explicit Local(std::int64_t nbytes) : nbytes(nbytes) {}
  std::int64_t nbytes;
};

/// The argument for a struct that is passed by value. Its size must be the parameter's.
struct Struct {
  template <class T>
    requires std::is_trivially_copyable_v<T>
  explicit Struct(const T& value) : Struct(&value, sizeof value) {}
  Struct(const void* data, std::size_t nbytes)
      : bytes(static_cast<const std::byte*>(data), static_cast<const std::byte*>(data) + nbytes) {}
  std::vector<std::byte> bytes;
};

/// One argument of a launch. It refers to host data without owning it.
class Argument {
 public:
  struct Host {
    HostView data;
    bool in_place;
  };
  using Value = std::variant<Array, Scalar, std::vector<Scalar>, Host, Local, Struct, Texture, Surface,
                             Sampler, std::nullptr_t>;

  Argument(Array array) : value_(std::move(array)) {}
  Argument(Scalar number) : value_(number) {}
  template <Element T>
  Argument(T number) : value_(Scalar(number)) {}
  /// The components of a vector such as `float3`.
  Argument(std::vector<Scalar> components) : value_(std::move(components)) {}
  template <Element... T>
  Argument(const std::tuple<T...>& components)
      : value_(std::apply([](T... each) { return std::vector<Scalar>{each...}; }, components)) {}
  /// Host data that stays as it is. What the kernel writes comes back in the results.
  Argument(const HostView& data) : value_(Host{data, false}) {}
  Argument(const HostArray& data) : Argument(data.view()) {}
  /// A non-const vector or span is written in place. A const or temporary one is like a `HostView`.
  template <ElementRange R>
  Argument(R&& values)  // NOLINT(bugprone-forwarding-reference-overload)
      : value_(Host{HostView(values),
                    std::ranges::borrowed_range<R> &&
                        !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>}) {}
  Argument(Texture texture) : value_(std::move(texture)) {}
  Argument(Surface surface) : value_(std::move(surface)) {}
  Argument(Sampler sampler) : value_(std::move(sampler)) {}
  /// A null pointer. This is a template so that the number 0 is never taken for one.
  template <std::same_as<std::nullptr_t> Null>
  Argument(Null null) : value_(null) {}
  Argument(Local local) : value_(local) {}
  Argument(Struct value) : value_(std::move(value)) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

/// A buffer that a kernel may have written.
class Result {
 public:
  /// Which argument it was, from 0.
  std::size_t position() const { return parameter_; }
  /// Whether the argument was an `Array` rather than host data.
  bool is_array() const { return std::holds_alternative<Array>(value_); }
  /// Whether it was a null pointer, and so has no values.
  bool is_null() const { return std::holds_alternative<std::nullptr_t>(value_); }
  /// The argument itself. Throws ArgumentError if it was host data.
  const Array& array() const;
  /// What became of host data. Throws ArgumentError for an `Array`, a null pointer, and data that was written
  /// in place.
  HostArray& host() &;
  const HostArray& host() const&;
  HostArray host() && { return std::move(host()); }
  /// Every component of either, converted to `T`.
  template <Element T>
  std::vector<T> get() const {
    return is_array() ? array().get<T>() : host().get<T>();
  }

 private:
  friend class Launch;
  friend class Results;
  template <class Data>
  Result(std::size_t parameter, Data&& data) : parameter_(parameter), value_(std::forward<Data>(data)) {}

  std::size_t parameter_;
  /// Nothing for data that was written in place, which may be gone by now.
  std::variant<Array, HostArray, std::monostate, std::nullptr_t> value_;
};

/// The buffers of a launch that are not `const`, in order and by parameter name.
class Results {
 public:
  std::size_t size() const { return results_.size(); }
  auto begin() const { return results_.begin(); }
  auto end() const { return results_.end(); }
  const std::string& name(std::size_t position) const;
  /// These throw ArgumentError where there is no such result.
  Result& operator[](std::size_t position) & { return results_[find(position)]; }
  Result& operator[](std::string_view name) & { return results_[find(name)]; }
  const Result& operator[](std::size_t position) const& { return results_[find(position)]; }
  const Result& operator[](std::string_view name) const& { return results_[find(name)]; }
  Result operator[](std::size_t position) && { return std::move((*this)[position]); }
  Result operator[](std::string_view name) && { return std::move((*this)[name]); }

 private:
  friend class Launch;
  std::size_t find(std::size_t position) const;
  std::size_t find(std::string_view name) const;

  std::shared_ptr<const std::vector<Parameter>> parameters_;
  std::vector<Result> results_;
};

/// A user's kernel in CUDA C++ or OpenCL C. It is compiled for each device on which it first runs.
/// Copies share the compiled code and its global variables.
class Kernel {
 public:
  /// Throws ArgumentError if the language, or which kernel is meant, cannot be told.
  explicit Kernel(std::string source, KernelOptions options = {});
  /// It may also be PTX or a CUBIN. Headers are also looked for beside it. Throws FileError if it cannot be
  /// read.
  static Kernel from_file(const std::filesystem::path& path, KernelOptions options = {});

  /// Queues the kernel, and waits for it only where host data has to come back. Throws CompileError, and
  /// ArgumentError for arguments that do not fit the parameters.
  template <class... Arguments>
  Results operator()(Arguments&&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> all{Argument(std::forward<Arguments>(arguments))...};
    return launch(all);
  }
  Results launch(std::span<const Argument> arguments) const;

  /// Launches it for about 0.1 s, each time on fresh copies of the buffers, so that the arguments stay as
  /// they are.
  template <class... Arguments>
    requires(std::constructible_from<Argument, Arguments> && ...)
  Timing time(Arguments&&... arguments) const {
    return time(
        std::span<const Argument>(std::vector<Argument>{Argument(std::forward<Arguments>(arguments))...}));
  }
  Timing time(std::span<const Argument> arguments) const;
  /// Follows a checked launch on `cpu`, and gives its accesses by line. The arguments stay as they are.
  template <class... Arguments>
    requires(std::constructible_from<Argument, Arguments> && ...)
  std::vector<AccessPattern> accesses(Arguments&&... arguments) const {
    return accesses(
        std::span<const Argument>(std::vector<Argument>{Argument(std::forward<Arguments>(arguments))...}));
  }
  std::vector<AccessPattern> accesses(std::span<const Argument> arguments) const;
  /// Times each variant whose results are the first's. It throws what the first does.
  template <class... Arguments>
    requires(std::constructible_from<Argument, Arguments> && ...)
  Tuning tune(const TuneOptions& options, Arguments&&... arguments) const;
  Tuning tune(const TuneOptions& options, std::span<const Argument> arguments) const;

  /// This kernel with other launch options.
  [[nodiscard]] Kernel with(const LaunchOptions& options) const;

  // With no device, these take the one that a launch with host data would use.
  void compile(std::optional<Device> device = {}) const;
  KernelInfo info(std::optional<Device> device = {}) const;
  /// Compiles CUDA C++ for an architecture such as "sm_90". It needs NVRTC, but no GPU or driver.
  CompiledKernel compile_for(const std::string& architecture) const;
  /// Sets a `__constant__` or `__device__` variable, or the start of one that is an array. The data is
  /// converted as a kernel's argument would be. A texture or a surface binds a reference or an object, and is
  /// kept.
  void set_global(const std::string& name, const Argument& data, std::optional<Device> device = {}) const;
  /// A variable's elements in one axis, or in none if it is not an array. A struct comes as bytes.
  HostArray get_global(const std::string& name, std::optional<Device> device = {}) const;

 private:
  class State;
  explicit Kernel(std::shared_ptr<State> state, const LaunchOptions& options);

  std::shared_ptr<State> state_;
  LaunchOptions options_;
};

struct Variant {
  /// With this variant's macros and launch options.
  Kernel kernel;
  Dimensions block;
  Defines defines;
  /// None where it does not compile, cannot be launched, or gives other results. `failure` then says which.
  std::optional<Timing> timing = {};
  std::string failure = {};
};

struct Tuning {
  /// In the order in which they were tried.
  std::vector<Variant> variants;
  const Variant& best() const;
};

template <class... Arguments>
  requires(std::constructible_from<Argument, Arguments> && ...)
Tuning Kernel::tune(const TuneOptions& options, Arguments&&... arguments) const {
  return tune(options, std::span<const Argument>(
                           std::vector<Argument>{Argument(std::forward<Arguments>(arguments))...}));
}

/// The kernels that a file and its headers show, each as `KernelOptions::name` takes it. Templates are left
/// out.
std::vector<std::string> kernel_names(const std::filesystem::path& path, KernelOptions options = {});

/// The disk cache of compiled kernels.
struct CacheInfo {
  /// Empty where the user has no home, and nothing is kept.
  std::filesystem::path folder = {};
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
  std::int64_t limit_bytes = 0;
};
CacheInfo cache_info();
/// Removes its entries, and no other file. Throws FileError.
void clear_cache();

}  // namespace kernlink
#pragma GCC visibility pop
