#include "backends/cpu/cpu_module.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <limits>
#include <map>

#include "backends/cpu/assembly.hpp"
#include "backends/cpu/check/checked_launch.hpp"
#include "backends/cpu/cooperative.hpp"
#include "backends/cpu/loops/loop_scheduler.hpp"
#include "backends/cpu/needs.hpp"
#include "backends/cpu/ranges.hpp"
#include "backends/cpu/shared_object.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "base/thread_pool.hpp"
#include "device/elf.hpp"

namespace kernlink::cpu {
namespace {

/// Work that takes less than this is over before other cores could join in.
constexpr double small_launch_seconds = 10e-6;
/// Several pieces for each core even out blocks, and cores, of different speeds.
constexpr std::int64_t pieces_per_worker = 32;
/// A block with several rows is run a row at a time together with its neighbours in x, up to this many
/// threads.
constexpr unsigned strip_threads = 8192;

Triple triple(const std::array<std::int64_t, 3>& extents) {
  return {static_cast<unsigned>(extents[0]), static_cast<unsigned>(extents[1]),
          static_cast<unsigned>(extents[2])};
}

/// Thread-local storage is shared memory, but for these variables of the prelude.
bool is_built_in_variable(std::string_view symbol) {
  return symbol.starts_with("_ZN8__kl_cpu") || symbol.starts_with("__kl_") ||
         symbol.starts_with("_ZL9threadIdx") || symbol.starts_with("_ZL8blockIdx") ||
         symbol.starts_with("_ZL8blockDim") || symbol.starts_with("_ZL7gridDim") ||
         among(symbol, "threadIdx blockIdx blockDim gridDim");
}

/// Hands out a grid's blocks in order, since a block may wait for an earlier one.
class BlockQueue {
 public:
  BlockQueue(const Triple& grid, std::int64_t workers)
      : grid_(grid),
        count_(volume(grid)),
        piece_(workers == 1 ? count_ : std::max<std::int64_t>(count_ / (workers * pieces_per_worker), 1)) {}

  /// Calls `run(first, count)` for runs of blocks along x until none is left, or any worker has thrown.
  template <class Run>
  void drain(const Run& run) {
    try {
      for (std::int64_t at = next_.fetch_add(piece_); at < count_; at = next_.fetch_add(piece_)) {
        for (const std::int64_t end = std::min(at + piece_, count_); at < end;) {
          const std::int64_t row = at / grid_.x;
          const Triple first = triple({at % grid_.x, row % grid_.y, row / grid_.y});
          const std::int64_t count = std::min<std::int64_t>(end - at, grid_.x - first.x);
          run(first, static_cast<unsigned>(count));
          at += count;
        }
      }
    } catch (...) {
      next_ = count_;
      throw;
    }
  }

 private:
  const Triple grid_;
  const std::int64_t count_;
  const std::int64_t piece_;
  std::atomic<std::int64_t> next_ = 0;
};

class CpuModule final : public Module {
 public:
  CpuModule(const CompileRequest& request, const Binary& binary, std::string name, Stacks& stacks,
            const Imports& imports)
      : object_(binary.image, !request.checked && !ElfFile(binary.image).section(".debug_info").empty()),
        name_(std::move(name)),
        builtin_(request.subject == CompileRequest::Subject::builtin),
        stacks_(stacks),
        needs_(binary) {
    resources_.max_block_threads = max_block_threads;
    const ElfFile file(binary.image);
    for (const auto& [symbol, offset, addend] : imports ? file.imports() : std::vector<ElfFile::Import>()) {
      if (const Address address = imports(symbol))
        *reinterpret_cast<Address*>(object_.base() + offset) = address + addend;
    }
    for (const Symbol& symbol : file.symbols()) {
      if (symbol.type == STT_OBJECT && symbol.defined()) {
        variables_.emplace(symbol.name, object_.base() + symbol.value);
      } else if (symbol.type == STT_TLS && !is_built_in_variable(symbol.name)) {
        resources_.static_shared_bytes += static_cast<std::int64_t>(symbol.size);
      }
      if (symbol.name == block_limit_symbol)
        resources_.max_block_threads = std::min<std::int64_t>(symbol.value, max_block_threads);
      if (symbol.name == "__sanitizer_cov_trace_pc") known_polls_ = std::make_unique<KnownPolls>();
      prints_ |= symbol.name == "printf" || symbol.name.starts_with("printf@");
    }
    if (request.subject == CompileRequest::Subject::variable) return;
    const std::optional<Address> entry = CpuModule::variable(binary.symbol);
    if (!entry) fail<DeviceError>("{}: the compiled kernel has no entry point", name_);
    entry_ = *reinterpret_cast<const Entry*>(*entry);
    if (entry_.loops != nullptr) loops_.emplace(entry_.loops);
    if (const std::optional<Address> hooks = CpuModule::variable("__kl_hooks")) {
      *reinterpret_cast<__kl_cpu::Hooks*>(*hooks) = {
          BlockScheduler::enter_basic_block, BlockScheduler::must_wait, refuse_conversion, refuse_shift};
    }
    if (request.checked) checked_.emplace(request, binary, object_.base());
    if (checked_ && imports) checked_->join_program();
  }

  const Resources& resources() const override { return resources_; }

  std::optional<Address> variable(const std::string& symbol) override {
    const auto found = variables_.find(symbol);
    return found == variables_.end() ? std::nullopt : std::optional(found->second);
  }

  void launch(const Geometry& geometry, std::span<const LaunchArgument> arguments) override {
    naming_faults([&] { run(geometry, arguments); });
  }

  void launch_checked(const Geometry& geometry, std::span<const LaunchArgument> arguments,
                      Inspection& inspection) override {
    // The kernel copies its arguments from where they are staged.
    stage(arguments);
    inspection.lent.emplace_back(reinterpret_cast<Address>(slots_.data()), slots_.size() * sizeof(Slot));
    naming_faults([&] {
      run_checked(*checked_, name_, geometry, arguments, inspection, prints_,
                  [&](auto moved) { run(geometry, moved); });
    });
  }

 private:
  struct alignas(128) Slot {
    std::array<std::byte, 128> bytes;
  };

  template <class Work>
  void naming_faults(const Work& work) const {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> flushes(prints_ ? stdout : nullptr, std::fflush);
    try {
      work();
    } catch (const Fault& fault) {
      fail<DeviceError>("{}: {}", name_, fault.what());
    }
  }

  /// Copies the arguments to where each is aligned.
  void stage(std::span<const LaunchArgument> arguments) {
    const auto slots_for = [](const LaunchArgument& argument) {
      return argument.kind == LaunchArgument::Kind::value ? argument.amount / sizeof(Slot) + 1 : 1;
    };
    std::size_t count = 0;
    for (const LaunchArgument& argument : arguments) count += slots_for(argument);
    slots_.resize(count);
    arguments_.clear();
    Slot* slot = slots_.data();
    for (const LaunchArgument& argument : arguments) {
      if (argument.kind == LaunchArgument::Kind::value) {
        std::memcpy(slot, argument.bytes, argument.amount);
      } else {
        const Address pointer = argument.block + argument.amount;
        std::memcpy(slot, &pointer, sizeof pointer);
      }
      arguments_.push_back(slot);
      slot += slots_for(argument);
    }
  }

  void run(const Geometry& geometry, std::span<const LaunchArgument> arguments) {
    stage(arguments);
    const Launch launch{triple(geometry.grid), triple(geometry.block), arguments_.data(),
                        BlockScheduler::wait, BlockScheduler::fault};
    if (needs_.whole_grid && !checked_ && volume(launch.grid) > 1)
      return run_cooperatively(entry_, launch, stacks_, known_polls_.get());
    const std::int64_t block_threads = volume(launch.block);
    const double threads = static_cast<double>(volume(launch.grid)) * static_cast<double>(block_threads);
    std::int64_t workers = std::min<std::int64_t>(checked_ ? 1 : core_count(), volume(launch.grid));
    if (needs_.fibers) workers = std::min<std::int64_t>(workers, Stacks::limit / block_threads);
    const bool timed = workers > 1 && !builtin_;
    if (timed && threads * seconds_per_thread_ < small_launch_seconds) workers = 1;

    const auto stacks = stacks_.take(needs_.fibers ? workers * block_threads : 0);
    BlockQueue queue(launch.grid, workers);
    std::atomic<double> busy_seconds = 0;
    const auto drain_with = [&](auto&& scheduler) {
      queue.drain([&](Triple block, unsigned count) {
        for (; count > 0; --count, ++block.x) scheduler.run(block);
      });
    };
    const auto work = [&](std::int64_t worker) {
      using Clock = std::chrono::steady_clock;
      const Clock::time_point start = timed ? Clock::now() : Clock::time_point();
      if (needs_.fibers) {
        drain_with(BlockScheduler(entry_, launch, stacks.subspan(worker * block_threads, block_threads),
                                  known_polls_.get()));
      } else if (loops_) {
        drain_with(LoopScheduler(*loops_, launch));
      } else {
        queue.drain([&](const Triple& first, unsigned count) { run_without_fibers(launch, first, count); });
      }
      if (timed) busy_seconds += std::chrono::duration<double>(Clock::now() - start).count();
    };
    if (workers == 1) {
      work(0);
    } else {
      parallel_for(workers, std::cref(work));
    }
    if (timed) seconds_per_thread_ = busy_seconds / threads;
  }

  void run_without_fibers(const Launch& launch, Triple block, unsigned count) const {
    const Triple& extents = launch.block;
    const unsigned end = block.x + count;
    const unsigned rows_end = entry_.run_row != nullptr ? std::min(end, __kl_cpu::row_limit / extents.x) : 0;
    // The checker needs each block to end before the next begins.
    const unsigned strip = extents.y * extents.z == 1 ? count : checked_ ? 1 : strip_threads / extents.x;
    while (block.x < end) {
      const bool by_rows = block.x < rows_end;
      const unsigned blocks = by_rows ? std::min(strip, rows_end - block.x) : 1;
      for (unsigned z = 0; z < extents.z; ++z) {
        for (unsigned y = 0; y < extents.y; ++y) {
          if (by_rows) {
            entry_.run_row(launch, block, {0, y, z}, blocks);
          } else {
            for (unsigned x = 0; x < extents.x; ++x) entry_.run_thread(launch, block, {x, y, z}, nullptr);
          }
        }
      }
      block.x += blocks;
    }
  }

  const SharedObject object_;
  const std::string name_;
  /// The library sizes its own kernels' blocks so that each is worth a core.
  const bool builtin_;
  Stacks& stacks_;
  Resources resources_;
  std::map<std::string, Address, std::less<>> variables_;
  Entry entry_{};
  std::optional<Loops> loops_;
  std::optional<CheckedImage> checked_;
  /// Null unless the kernel runs in lockstep.
  std::unique_ptr<KnownPolls> known_polls_;
  const Needs needs_;
  bool prints_ = false;
  /// What the last launch took, which tells whether the next is small.
  double seconds_per_thread_ = std::numeric_limits<double>::infinity();
  std::vector<Slot> slots_;
  std::vector<const void*> arguments_;
};

}  // namespace

std::unique_ptr<Module> load_module(const CompileRequest& request, const Binary& binary, std::string name,
                                    Stacks& stacks, const Imports& imports) {
  return std::make_unique<CpuModule>(request, binary, std::move(name), stacks, imports);
}

}  // namespace kernlink::cpu
