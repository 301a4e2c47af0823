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
  /// The bytes of each of the inspection's globals before the launch, if it may be run again.
  std::vector<std::string> globals = {};
};

/// One run of a kernel, from the values that its arguments and variables had before the launch.
struct KernelRun {
  explicit KernelRun(const CheckedJob& job, const std::optional<Strays::Trial>& trial = {})
      : moved(job.arguments.begin(), job.arguments.end()), copies(moved, job.inspection), strays{trial} {
    if (job.inspection.plain != nullptr) job.image.exchange_variables(*job.inspection.plain, true);
    for (std::size_t index = 0; index < job.globals.size(); ++index)
      std::ranges::copy(job.globals[index], reinterpret_cast<char*>(job.inspection.globals[index].start));
    checker = make_checker(job.image, job.geometry, copies, job.inspection, strays);
    try {
      job.run(moved);
      has_finished = true;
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
  bool has_finished = false;
};

/// Takes out of the strays of `first` those whose values do not matter. False if that cannot be told.
bool try_strays(const CheckedJob& job, KernelRun& first) {
  const std::vector<std::size_t> results = first.checker->results();
  const auto differs = [&](std::uint64_t bits, const std::optional<CallPath>& only) {
    const std::int64_t most_accesses = 2 * first.checker->counted_accesses() + (1 << 16);
    const KernelRun again(job, Strays::Trial{bits, only, 2 * first.strays.waits, most_accesses});
    return again.has_failed() || again.checker->results() != results;
  };
  const auto matters = [&](const std::optional<CallPath>& only) {
    return std::ranges::any_of(Strays::trial_bits, [&](std::uint64_t bits) { return differs(bits, only); });
  };
  auto& found = first.strays.found;
  if (!matters({})) found.clear();
  // A kernel that stores a clock or an address differs from run to run anyway.
  const bool is_repeatable = found.empty() || !differs(0, CallPath());
  if (is_repeatable && found.size() > 1)
    std::erase_if(found, [&](const auto& stray) { return !matters(stray.first); });
  // The trials have left their own results there.
  if (!job.globals.empty()) KernelRun(job, Strays::Trial{0, CallPath(), INT64_MAX, INT64_MAX});
  return is_repeatable;
}

}  // namespace

void run_checked(CheckedImage& image, const std::string& name, const Geometry& geometry,
                 std::span<const LaunchArgument> arguments, Inspection& inspection, bool prints,
                 const std::function<void(std::span<const LaunchArgument>)>& run) {
  CheckedJob job{image, geometry, arguments, inspection, run};
  for (const Inspection::Global& global : inspection.globals) {
    if (image.may_have_strays)
      job.globals.emplace_back(reinterpret_cast<const char*>(global.start), global.bytes);
  }
  KernelRun first(job);
  const bool is_tried = !first.strays.found.empty() && !first.has_failed() && !prints &&
                        image.has_portable_variables() && !first.checker->left_traces() &&
                        try_strays(job, first);
  for (auto [path, it] : first.strays.found) {
    const bool is_shuffle = it.kind == Finding::Kind::stray;
    const std::vector<SourceMap::Line>& lines = image.source.lines_of(path);
    if (is_shuffle && !lines.empty()) it.line = &lines.back();
    // Most stray shuffles are harmless, and most reads of what was never written are not.
    if (is_tried || !is_shuffle) first.checker->findings().add(it);
  }
  inspection.has_finished = first.has_finished;
  first.checker->conclude();
  if (!first.checker->findings().empty())
    throw first.checker->findings().error(name, geometry, first.checker->ordering());
  if (first.fault != nullptr) std::rethrow_exception(first.fault);
  first.copies.write_back();
  if (inspection.plain != nullptr) image.exchange_variables(*inspection.plain, false);
}

}  // namespace kernlink::cpu
