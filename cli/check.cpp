// Each check runs in a process of its own, so a driver that crashes or hangs spoils one line of the report.
#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <deque>
#include <future>
#include <kernlink/detail/subprocess.hpp>
#include <ranges>

#include "checks/checks.hpp"
#include "commands.hpp"
#include "literals.hpp"

namespace cli {
namespace {

using checks::Check;

constexpr unsigned most_seconds_each = 180;
/// Each process of a GPU holds some hundred megabytes of its memory.
constexpr int most_at_once = 4;
/// What starts the last line of a check that the device cannot do.
constexpr std::string_view skip_mark = "skipped: ";

/// Those with these names, or all.
std::vector<Check> checks_named(const std::vector<std::string>& names) {
  std::vector<Check> all;
  for (const auto area :
       {checks::of_arrays, checks::of_algebra, checks::of_images, checks::of_kernels, checks::of_finance})
    std::ranges::copy(area(), std::back_inserter(all));
  if (names.empty()) return all;

  std::vector<Check> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, in_lower_case(name), &Check::name);
    if (found == all.end()) wrong_usage("there is no check `{}`; there are: {}", name, check_names());
    chosen.push_back(*found);
  }
  return chosen;
}

/// Ends the process with a failure's status, so that the report keeps what the driver has printed.
void end_on_signal(int number) {
  const std::string_view message = number == SIGALRM ? "it did not end in time\n" : "it crashed\n";
  [[maybe_unused]] const auto written = write(STDOUT_FILENO, message.data(), message.size());
  _exit(failure_status);
}

int run_here(const Check& check, kl::Device device) {
  for (const int number : {SIGALRM, SIGABRT}) std::signal(number, end_on_signal);
  alarm(most_seconds_each);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  kl::set_default_device(device);
  try {
    check.run();
  } catch (const checks::Unsupported& reason) {
    fmt::print("{}{}\n", skip_mark, reason.what());
  } catch (const std::exception& error) {
    fmt::print("{}\n", error.what());
    return failure_status;
  }
  return 0;
}

struct Verdict {
  enum class Kind { passed, skipped, failed } kind;
  std::string remark;
  double seconds = 0;
};

Verdict run_apart(const Check& check, kl::Device device) {
  const auto start = std::chrono::steady_clock::now();
  Verdict verdict{Verdict::Kind::passed};
  try {
    const auto [succeeded, output] =
        kl::detail::run_program({std::filesystem::read_symlink("/proc/self/exe"), "check", "--in-process",
                                 "--device", device.name(), std::string(check.name)});
    if (!succeeded) {
      verdict = {Verdict::Kind::failed, output};
    } else if (const std::size_t mark = output.find(skip_mark); mark != output.npos) {
      verdict = {Verdict::Kind::skipped, output.substr(mark + skip_mark.size())};
    }
  } catch (const kl::DeviceError& crash) {
    verdict = {Verdict::Kind::failed, crash.what()};
  }
  verdict.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return verdict;
}

void print_verdict(const Check& check, const Verdict& verdict) {
  constexpr std::array words{"ok", "skipped", "FAILED"};
  fmt::print("  {:<18}{:<8}{:5.1f} s\n", check.name, words.at(static_cast<int>(verdict.kind)),
             verdict.seconds);
  // A compiler's log can be long, and its start names the cause.
  constexpr int most_lines = 12;
  for (const auto line : trimmed(verdict.remark) | std::views::split('\n') | std::views::take(most_lines))
    fmt::print("    {}\n", std::string_view(line.begin(), line.end()));
  std::fflush(stdout);
}

/// Prints a line for each check, in order, and gives the number that failed.
int check_device(const std::vector<Check>& chosen, kl::Device device) {
  const std::size_t at_once = std::min(kl::Device("cpu").info().compute_units, most_at_once);

  fmt::print("\nChecks of {}\n", device.name());
  int failures = 0;
  std::deque<std::future<Verdict>> running;
  for (std::size_t next = 0; next < chosen.size(); ++next) {
    while (running.size() < at_once && next + running.size() < chosen.size())
      running.push_back(std::async(std::launch::async, run_apart, chosen[next + running.size()], device));
    const Verdict verdict = running.front().get();
    running.pop_front();
    print_verdict(chosen[next], verdict);
    if (verdict.kind == Verdict::Kind::failed) ++failures;
  }
  return failures;
}

}  // namespace

std::string check_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(checks_named({}), std::back_inserter(names), &Check::name);
  return fmt::format("{}", fmt::join(names, ", "));
}

int check(const CheckOptions& options, std::optional<kl::Device> device) {
  const std::vector<Check> chosen = checks_named(options.names);
  if (options.in_process) return run_here(chosen.front(), device ? *device : kl::default_device());

  const int status = info({}, device);
  utsname system{};
  uname(&system);
  fmt::print("\nsystem: {} {} {}, glibc {}\n", system.sysname, system.release, system.machine,
             gnu_get_libc_version());
  std::size_t failures = 0, total = 0;
  for (const kl::Device each : device ? std::vector{*device} : kl::devices()) {
    if (each.info().compiler.empty()) {
      fmt::print("\n{} is not checked, since it has no C++ compiler; install g++\n", each.name());
      continue;
    }
    failures += check_device(chosen, each);
    total += chosen.size();
  }
  fmt::print("\n{} of {} checks failed\n", failures, total);
  if (total == 0) report("no device could be checked");
  return failures == 0 && total > 0 ? status : failure_status;
}

}  // namespace cli
