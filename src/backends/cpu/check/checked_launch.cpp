#include "backends/cpu/check/checked_launch.hpp"

#include "backends/cpu/check/checker.hpp"
#include "backends/cpu/fibers.hpp"

namespace kernlink::cpu {
namespace {

struct CheckedJob {
  CheckedImage& image;
  const Geometry& geometry;
  std::span<const LaunchArgument> arguments;
  const Inspection& inspection;
  const std::function<void(std::span<const LaunchArgument>)>& run;
};

/// One run of a kernel, from the values that its arguments and variables had before the launch.
struct KernelRun {
  explicit KernelRun(const CheckedJob& job, const std::optional<Strays::Trial>& trial = {})
      : moved(job.arguments.begin(), job.arguments.end()), copies(moved, job.inspection), strays{trial} {
    if (job.inspection.plain != nullptr) job.image.exchange_variables(*job.inspection.plain, true);
    checker = make_checker(job.image, job.geometry, copies, job.inspection, strays);
    try {
      job.run(moved);
    } catch (const Deadlock&) {
      checker->note_deadlock();
    } catch (const Fault&) {
      fault = std::current_exception();
    }
  }

  bool has_failed() const { return fault != nullptr || !checker->findings().empty(); }

  std::vector<LaunchArgument> moved;
  ArgumentCopies copies;
  Strays strays;
  std::unique_ptr<Checker> checker;
  std::exception_ptr fault;
};

/// Adds to the findings of `first` each stray shuffle whose value matters.
void try_strays(const CheckedJob& job, KernelRun& first) {
  const std::vector<std::size_t> results = first.checker->results();
  const auto differs = [&](const std::optional<Strays::Trial>& trial) {
    const KernelRun again(job, trial);
    return again.has_failed() || again.checker->results() != results;
  };
  const auto matters = [&](const std::optional<CallPath>& only) {
    return std::ranges::any_of(Strays::trial_bits, [&](std::uint64_t bits) {
      return differs(Strays::Trial{bits, only, 2 * first.strays.waits});
    });
  };
  // A kernel that stores a clock or an address differs from run to run anyway.
  if (!matters({}) || differs({})) return;
  for (auto [path, it] : first.strays.found) {
    if (first.strays.found.size() > 1 && !matters(path)) continue;
    const std::vector<SourceMap::Line>& lines = job.image.source.lines_of(path);
    if (!lines.empty()) it.line = &lines.back();
    first.checker->findings().add(it);
  }
}

}  // namespace

void run_checked(CheckedImage& image, const std::string& name, const Geometry& geometry,
                 std::span<const LaunchArgument> arguments, Inspection& inspection, bool prints,
                 const std::function<void(std::span<const LaunchArgument>)>& run) {
  const CheckedJob job{image, geometry, arguments, inspection, run};
  KernelRun first(job);
  if (!first.strays.found.empty() && !first.has_failed() && !prints && image.has_portable_variables() &&
      !first.checker->left_traces())
    try_strays(job, first);
  if (!first.checker->findings().empty())
    throw first.checker->findings().error(name, geometry, first.checker->ordering());
  if (first.fault != nullptr) std::rethrow_exception(first.fault);
  first.copies.write_back();
  if (inspection.plain != nullptr) image.exchange_variables(*inspection.plain, false);
}

}  // namespace kernlink::cpu
