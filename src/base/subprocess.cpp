#include "kernlink/detail/subprocess.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/descriptor.hpp"

namespace kernlink::detail {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& each : strings) pointers.push_back(const_cast<char*>(each.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment() {
  std::vector<std::string> variables{"LC_ALL=C"};
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("LC_ALL=")) variables.emplace_back(*each);
  }
  return variables;
}

pid_t start(const std::vector<std::string>& arguments, int output) {
  const std::vector<std::string> variables = environment();
  const std::vector<char*> argument_pointers = pointers_to(arguments);
  const std::vector<char*> variable_pointers = pointers_to(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // A compiler that inherits an ignored SIGCHLD cannot wait for its own children.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error = posix_spawnp(&child, argument_pointers[0], &actions, &attributes,
                                 argument_pointers.data(), variable_pointers.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_system(fmt::format("run `{}`", arguments[0]), error);
  return child;
}

}  // namespace

Outcome run_program(const std::vector<std::string>& arguments, unsigned most_seconds) {
  // Unlike a pipe, a file does not leave us waiting if another thread forks and its child keeps it open.
  const Descriptor output(memfd_create("kernlink-log", MFD_CLOEXEC));
  if (output.number() < 0) fail_system("make a file for a program's messages");
  const pid_t child = start(arguments, output.number());
  if (const rlimit limit{most_seconds, most_seconds}; most_seconds > 0)
    prlimit(child, RLIMIT_CPU, &limit, nullptr);

  // Where the host program ignores SIGCHLD the status is lost and stays 0, so callers check their results
  // too.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) fail<DeviceError>("`{}` was killed by signal {}", arguments[0], WTERMSIG(status));

  Outcome outcome{.succeeded = status == 0};
  std::array<char, 4096> buffer;
  ssize_t count = 0;
  while ((count = pread(output.number(), buffer.data(), buffer.size(), std::ssize(outcome.output))) > 0) {
    outcome.output.append(buffer.data(), count);
  }
  return outcome;
}

}  // namespace kernlink::detail
