#include "backends/opencl/dense.hpp"

#include <list>

#include "backends/host/openblas.hpp"
#include "backends/opencl/mapping.hpp"
#include "base/settings.hpp"

namespace kernlink::opencl {
namespace {

class HostLibrary final : public DenseLibrary {
 public:
  HostLibrary(Queue& queue, std::string remark) : queue_(queue), remark_(std::move(remark)) {}

  std::string name() const override { return host_.name() + remark_; }

  void run(const DenseCall& call, Address /*work*/, std::int64_t /*work_bytes*/) override {
    DenseCall mapped = call;
    std::list<Mapping> mappings;
    for (DenseCall::Operand& operand : mapped.operands) {
      if (operand.block != 0)
        operand.block =
            mappings.emplace_back(queue_, operand.block, operand.block_bytes, operand.written).address();
    }
    host_.run(mapped, 0, 0);
  }

 private:
  Queue& queue_;
  DenseLibrary& host_ = host::openblas();
  const std::string remark_;
};

struct ClblastFunctions {
  SharedLibrary library{{"libclblast.so.1"}};
};

class Clblast final : public DenseLibrary {
 public:
  explicit Clblast(Queue& queue) : queue_(queue) {}

  std::string name() const override { return "CLBlast"; }

  /// A batch takes no workspace from its caller.
  std::int64_t work_bytes(const DenseCall& call) override {
    if (call.batch > 1) return 0;
    const auto &a = call.operands[0], &b = call.operands[1];
    cl_command_queue queue = queue_.handle();
    std::size_t bytes = 0;
    invoke("GemmTempBufferSize", call, a.offset, a.leading, b.offset, b.leading, std::int64_t{0}, call.m,
           &queue, &bytes);
    return static_cast<std::int64_t>(bytes);
  }

  void run(const DenseCall& call, Address work, std::int64_t work_bytes) override {
    const auto with = [&]<class T>(T one) {
      const auto &a = call.operands[0], &b = call.operands[1];
      const Address c = call.operands[2].block;
      const std::int64_t start = 0;
      cl_command_queue queue = queue_.handle();
      if (call.batch > 1) {
        return invoke("gemmStridedBatched", call, one, a.block, a.offset, a.leading, a.step, b.block,
                      b.offset, b.leading, b.step, T{}, c, start, call.m, call.m * call.n, call.batch, &queue,
                      nullptr);
      }
      invoke("gemmWithTempBuffer", call, one, a.block, a.offset, a.leading, b.block, b.offset, b.leading, T{},
             c, start, call.m, &queue, nullptr, work_bytes > 0 ? work : 0);
    };
    if (call.dtype == float32) with(1.0F);
    if (call.dtype == float64) with(1.0);
    if (call.dtype == complex64) with(cl_float2{{1, 0}});
    if (call.dtype == complex128) with(cl_double2{{1, 0}});
    queue_.drain_at_thread_exit();
  }

 private:
  /// Each routine starts with the layout, the factors' transposition and the extents.
  template <class... Arguments>
  void invoke(std::string_view routine, const DenseCall& call, Arguments... arguments) const {
    constexpr int column_major = 102, as_it_is = 111, transposed = 112;
    const char letter = call.dtype == float32     ? 'S'
                        : call.dtype == float64   ? 'D'
                        : call.dtype == complex64 ? 'C'
                                                  : 'Z';
    const auto function =
        reinterpret_cast<int (*)(int, int, int, std::size_t, std::size_t, std::size_t, Arguments...)>(
            library_.symbol(fmt::format("CLBlast{}{}", letter, routine).c_str()));
    const int status =
        function(column_major, call.operands[0].transposed ? transposed : as_it_is,
                 call.operands[1].transposed ? transposed : as_it_is, call.m, call.n, call.k, arguments...);
    if (status != 0) fail<DeviceError>("CLBlast failed with status {}", status);
  }

  Queue& queue_;
  const SharedLibrary& library_ = immortal<ClblastFunctions>().library;
};

}  // namespace

std::unique_ptr<DenseLibrary> open_dense(Queue& queue, const DeviceInfo& device, bool for_products) {
  const bool gpu = device.gpu || settings::emulates("clblast");
  if (!gpu || !for_products) return std::make_unique<HostLibrary>(queue, gpu ? " on the host" : "");
  try {
    return std::make_unique<Clblast>(queue);
  } catch (const DeviceError&) {
    return std::make_unique<HostLibrary>(queue, " on the host, since libclblast1 is not installed");
  }
}

}  // namespace kernlink::opencl
