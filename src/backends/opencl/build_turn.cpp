#include "backends/opencl/build_turn.hpp"

#include <fcntl.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <functional>

#include "backends/opencl/pocl_cache.hpp"
#include "base/interrupt.hpp"

namespace kernlink::opencl {
namespace {

/// A process that is suspended during its turn must not stop the others for good.
constexpr std::chrono::seconds longest_wait{30};

/// The byte of the lock file that stands for a program. PoCL knows a program by its preprocessed text, so
/// users' sources that differ can be one program to it, and they share a byte.
off_t byte_of(const CompileRequest& request) {
  if (request.subject != CompileRequest::Subject::builtin) return 0;
  return 1 + static_cast<off_t>(std::hash<std::string>()(request.source) >> 2U);
}

/// These locks belong to the open file and not to the process, so they also keep threads apart.
bool set_lock(std::FILE* file, short type, off_t start, off_t length) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length, .l_pid = 0};
  return fcntl(fileno(file), F_OFD_SETLK, &range) == 0;
}

}  // namespace

BuildTurn::BuildTurn(cl_device_id device, const CompileRequest& request) {
  if (!is_pocl(device)) return;
  file_.reset(std::fopen((pocl_cache().folder / "kernlink.lock").c_str(), "ae"));
  if (!file_) return;
  const off_t byte = byte_of(request);
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  poll_until(
      [&] {
        return set_lock(file_.get(), F_WRLCK, byte, 1) || errno != EAGAIN ||
               std::chrono::steady_clock::now() > deadline;
      },
      false);
}

BuildTurn::~BuildTurn() {
  // Closing is not enough: a child that was forked meanwhile has the file open too.
  if (file_) set_lock(file_.get(), F_UNLCK, 0, 0);
}

}  // namespace kernlink::opencl
