#pragma once

#include <map>
#include <set>

#include "device/backend.hpp"
#include "kernlink/error.hpp"

namespace kl = kernlink;

/// Says which calls of the seam fail.
struct Failures {
  /// Throws if this call is the one. What is `made` is kept, so such calls cannot be counted from the start
  /// again: each fails the first time.
  void pass(const std::string& call, const std::optional<std::string>& made = {}) {
    if (!armed || !(made ? tried.insert(call + *made).second : countdown-- == 0)) return;
    ++injected[call];
    throw kl::DeviceError("injected into " + call);
  }

  bool armed = false;
  std::int64_t countdown = -1;
  std::set<std::string> tried;
  std::map<std::string, int> injected;
};

/// A real device, whose calls first pass `failures`.
class FailingBackend final : public kl::Backend {
 public:
  explicit FailingBackend(std::unique_ptr<Backend> real) : real_(std::move(real)) {
    info_ = real_->info();
    capabilities_ = real_->capabilities();
    // With blocks of its own, every device has transfers that can fail.
    capabilities_.host_memory = false;
  }

  Failures failures;
  std::int64_t blocks = 0;

  kl::Address allocate(std::int64_t bytes) override {
    const kl::Address block = real("allocate").allocate(bytes);
    return ++blocks, block;
  }
  void release(kl::Address block, std::int64_t bytes) noexcept override {
    --blocks, real_->release(block, bytes);
  }
  void upload(kl::Address to, std::int64_t offset, const void* from, std::int64_t bytes) override {
    real("upload").upload(to, offset, from, bytes);
  }
  void download(void* to, kl::Address from, std::int64_t offset, std::int64_t bytes) override {
    real("download").download(to, from, offset, bytes);
  }
  void start_download(void* to, kl::Address from, std::int64_t offset, std::int64_t bytes) override {
    real("start_download").start_download(to, from, offset, bytes);
  }
  std::shared_ptr<void> pin(void* pages, std::int64_t bytes) override {
    return real("pin").pin(pages, bytes);
  }
  std::shared_ptr<std::byte> lend_pinned(std::int64_t bytes) override {
    return real("lend_pinned").lend_pinned(bytes);
  }
  /// No entry of the disk cache spares a compile.
  std::string compiler_identity() const override { return identity_; }
  kl::Binary compile(const kl::CompileRequest& request) override {
    return real("compile", request.source).compile(request);
  }
  std::unique_ptr<kl::Module> load(const kl::CompileRequest& request, const kl::Binary& binary,
                                   const std::string& name) override {
    return std::make_unique<Module>(failures, real("load", request.source).load(request, binary, name));
  }
  void wait(kl::Stream stream, bool interruptible) override {
    // A wait that fails has still ended.
    real_->wait(stream, interruptible);
    failures.pass("wait");
  }
  std::string fft_provider() override { return real_->fft_provider(); }
  std::unique_ptr<kl::FftPlan> plan_fft(const kl::FftShape& shape) override {
    return std::make_unique<Plan>(failures,
                                  real("plan_fft", std::to_string(shape.extents[0])).plan_fft(shape));
  }
  std::shared_ptr<kl::DenseLibrary> open_dense(bool for_products) override {
    return std::make_shared<Dense>(
        failures, real("open_dense", for_products ? "products" : "factors").open_dense(for_products));
  }
  kl::TextureSupport texture_support(const kl::TextureSpec& spec) override {
    return real("texture_support").texture_support(spec);
  }
  std::unique_ptr<kl::DeviceTexture> make_texture(const kl::TextureSpec& spec, kl::Address over) override {
    return std::make_unique<Texture>(failures, real("make_texture").make_texture(spec, over));
  }
  kl::Stream make_stream() override {
    const kl::Stream stream = real("make_stream", std::to_string(streams_)).make_stream();
    return ++streams_, stream;
  }
  void select(kl::Stream stream) override { real_->select(stream); }
  std::shared_ptr<kl::Marker> record(kl::Stream stream, bool timed) override {
    return real("record").record(stream, timed);
  }

 private:
  template <class Part, class Owner = std::unique_ptr<Part>>
  struct Wrapped : Part {
    Wrapped(Failures& failures, Owner own) : failures(failures), own(std::move(own)) {}
    Part& real(const std::string& call) { return failures.pass(call), *own; }
    Failures& failures;
    Owner own;
  };
  struct Module final : Wrapped<kl::Module> {
    using Wrapped::Wrapped;
    const kl::Resources& resources() const override { return own->resources(); }
    void launch(const kl::Geometry& geometry, std::span<const kl::LaunchArgument> arguments) override {
      real("launch").launch(geometry, arguments);
    }
    std::optional<kl::Address> variable(const std::string& symbol) override {
      return real("variable").variable(symbol);
    }
  };
  struct Plan final : Wrapped<kl::FftPlan> {
    using Wrapped::Wrapped;
    std::int64_t work_bytes() const override { return own->work_bytes(); }
    bool reads_elsewhere() const override { return own->reads_elsewhere(); }
    void run(kl::Address in, kl::Address out, kl::Address work, bool inverse) override {
      real("run_fft").run(in, out, work, inverse);
    }
  };
  struct Dense final : Wrapped<kl::DenseLibrary, std::shared_ptr<kl::DenseLibrary>> {
    using Wrapped::Wrapped;
    std::string name() const override { return own->name(); }
    std::int64_t work_bytes(const kl::DenseCall& call) override { return own->work_bytes(call); }
    void run(const kl::DenseCall& call, kl::Address work, std::int64_t bytes) override {
      real("run_dense").run(call, work, bytes);
    }
  };
  struct Texture final : Wrapped<kl::DeviceTexture> {
    using Wrapped::Wrapped;
    std::uint64_t handle(kl::TextureRole role) const override { return own->handle(role); }
    void copy(kl::Address block, bool into, const kl::Texels& offset, const kl::Texels& extent) override {
      real("copy_texture").copy(block, into, offset, extent);
    }
  };

  Backend& real(const std::string& call, const std::optional<std::string>& made = {}) {
    return failures.pass(call, made), *real_;
  }

  const std::unique_ptr<Backend> real_;
  int streams_ = 0;
  const std::string identity_ = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
};
