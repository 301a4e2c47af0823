#pragma once

#include <unistd.h>

#include "errors.hpp"
#include "kernlink/device.hpp"

// A line on a terminal that is drawn over, and must be cleared before anything else is printed.
namespace cli {

inline void clear_progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);
}

inline void draw_progress(std::int64_t done, std::int64_t total, std::string_view what = {}) {
  const std::int64_t filled = 30 * done / total;
  if (isatty(STDERR_FILENO) != 0)
    fmt::print(stderr, "\r[{}{}] {}/{} {}\033[K", std::string(filled, '#'), std::string(30 - filled, '.'),
               done, total, what);
}

/// While it lives, the library's long jobs draw that line.
class ShownProgress {
 public:
  ShownProgress() {
    kl::set_progress_callback([this](const kl::Progress& progress) {
      drawn_ = progress.done < progress.total;
      drawn_ ? draw_progress(progress.done, progress.total, progress.operation) : clear_progress();
    });
  }
  ShownProgress(const ShownProgress&) = delete;
  ShownProgress& operator=(const ShownProgress&) = delete;
  ~ShownProgress() {
    kl::set_progress_callback({});
    if (drawn_) clear_progress();
  }

 private:
  bool drawn_ = false;
};

}  // namespace cli
