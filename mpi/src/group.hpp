#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>
#include <string>

#include "kernlink/error.hpp"
#include "kernlink/mpi/communicator.hpp"

namespace kernlink::mpi {

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw ArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Prints `message`, and ends every rank.
[[noreturn]] void end_job(std::string_view message);

/// The ranks of a communicator, which never wait for one that will not come. Before any data moves they
/// `agree`: each says which call it is in, or that it has failed, or that it has left for good.
class Group {
 public:
  explicit Group(MPI_Comm ranks);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();
  static Group& of(const Communicator& communicator) { return *communicator.group_; }

  /// Runs `work`, in which the ranks may agree, and throws on all of them if it throws on any. Between an
  /// agreement and the transfer that follows it, nothing may throw.
  template <class Work>
  auto together(std::string_view name, const Work& work) {
    try {
      auto result = work();
      agree(name, "its end");
      return result;
    } catch (...) {
      share_failure(name);
    }
  }
  /// Throws ArgumentError unless every rank gives the same `facts`. Only the first 8 letters of `name` are
  /// sent.
  void agree(std::string_view name, std::string_view facts);
  /// Whether every rank has thrown the exception that is being handled.
  bool all_have_failed() const { return shared_failure_ == std::current_exception(); }

  /// `root`'s text, on every rank.
  std::string broadcast(std::string text, int root) const;

  MPI_Comm handle = MPI_COMM_NULL;
  int rank = 0, size = 0;
  std::optional<Device> device;

 private:
  /// Within a handler. It throws that of the first rank that has failed.
  [[noreturn]] void share_failure(std::string_view name);
  /// Returns the first rank that has failed, or else whether the facts are the same.
  std::pair<std::optional<int>, bool> vote(std::string_view name, std::string_view facts, bool failed);
  [[noreturn]] void throw_from(int culprit);
  void leave();
  static int leave_all(MPI_Comm self, int key, void* value, void* extra);

  std::exception_ptr shared_failure_;
};

}  // namespace kernlink::mpi
