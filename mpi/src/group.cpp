#include "group.hpp"

#include <array>
#include <cstring>
#include <list>
#include <mutex>
#include <set>

namespace kernlink::mpi {
namespace {

/// Each entry is followed by its complement, so that one maximum over the ranks also gives the minimum.
struct Ballot {
  Ballot(std::string_view name, std::string_view facts, std::optional<int> failed) {
    std::uint64_t letters = 0;
    std::memcpy(&letters, name.data(), std::min(name.size(), sizeof letters));
    const std::uint64_t hash = std::hash<std::string_view>()(facts);
    entries = {letters, ~letters, hash, ~hash, failed ? ~static_cast<std::uint64_t>(*failed) : 0};
  }
  void cast(MPI_Comm ranks) {
    MPI_Iallreduce(MPI_IN_PLACE, entries.data(), std::ssize(entries), MPI_UINT64_T, MPI_MAX, ranks, &request);
  }

  std::array<std::uint64_t, 5> entries{};
  MPI_Request request = MPI_REQUEST_NULL;
};

std::string call_spelled(std::uint64_t letters) {
  std::array<char, sizeof letters + 1> name{};
  std::memcpy(name.data(), &letters, sizeof letters);
  return letters == 0 ? "has finished" : fmt::format("calls `{}`", name.data());
}

/// Groups that are in use, and the last ballots of those that this rank has left. Waiting for those at once
/// would make the end of every handle collective.
struct Groups {
  std::mutex mutex;
  std::set<Group*> live;
  std::list<std::pair<MPI_Comm, Ballot>> left;
};
Groups& groups() {
  static auto* const all = new Groups;
  return *all;
}

template <class E>
bool is_handling() {
  try {
    throw;
  } catch (const E&) {
    return true;
  } catch (...) {
    return false;
  }
}

/// A letter for its kind, and then its message.
std::string failure_text() {
  try {
    throw;
  } catch (const std::exception& error) {
    const char kind = is_handling<ArgumentError>()  ? 'A'
                      : is_handling<CompileError>() ? 'C'
                      : is_handling<OutOfMemory>()  ? 'M'
                      : is_handling<DeviceError>()  ? 'D'
                      : is_handling<FileError>()    ? 'F'
                                                    : 'E';
    return kind + std::string(error.what());
  } catch (...) {
    return "Ean exception of unknown type";
  }
}

}  // namespace

void end_job(std::string_view message) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::fflush(stdout);
  fmt::print(stderr, "{}{}\n", message.starts_with("rank ") ? "" : fmt::format("rank {}: ", rank), message);
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

Group::Group(MPI_Comm ranks) {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (started == 0 || ended != 0)
    refuse("Communicator: MPI is not running; use mpi::run, or call MPI_Init first");
  if (ranks == MPI_COMM_NULL) refuse("Communicator: this rank is in no such communicator");
  // MPI_Finalize begins by deleting this attribute.
  static std::once_flag hooked;
  std::call_once(hooked, [] {
    int key = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_all, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
  });
  MPI_Comm_dup(ranks, &handle);
  MPI_Comm_set_errhandler(handle, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(handle, &rank);
  MPI_Comm_size(handle, &size);
  const std::lock_guard lock(groups().mutex);
  groups().live.insert(this);
}

Group::~Group() {
  const std::lock_guard lock(groups().mutex);
  if (groups().live.erase(this) > 0) leave();
}

void Group::leave() {
  std::erase_if(groups().left, [](auto& each) {
    int done = 0;
    MPI_Test(&each.second.request, &done, MPI_STATUS_IGNORE);
    if (done != 0) MPI_Comm_free(&each.first);
    return done != 0;
  });
  groups().left.emplace_back(handle, Ballot("", "", {})).second.cast(handle);
}

int Group::leave_all(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  const std::lock_guard lock(groups().mutex);
  for (Group* group : std::exchange(groups().live, {})) group->leave();
  for (auto& [ranks, ballot] : groups().left) {
    MPI_Wait(&ballot.request, MPI_STATUS_IGNORE);
    // A rank that is still in a call is about to end the job, and Open MPI can crash if this one finalizes
    // meanwhile.
    if (ballot.entries[0] != 0) MPI_Barrier(ranks);
  }
  return MPI_SUCCESS;
}

std::pair<std::optional<int>, bool> Group::vote(std::string_view name, std::string_view facts, bool failed) {
  Ballot ballot(name, facts, failed ? std::optional(rank) : std::nullopt);
  ballot.cast(handle);
  MPI_Wait(&ballot.request, MPI_STATUS_IGNORE);
  const auto& [last_name, not_first_name, last_facts, not_first_facts, not_culprit] = ballot.entries;
  if (last_name != ~not_first_name) {
    if (failed) end_job(failure_text().substr(1));
    // A rank that has failed has the better message, and is about to end the job.
    if (not_culprit != 0) MPI_Barrier(handle);
    end_job(fmt::format("one rank {} while another {}; every rank must make the same calls",
                        call_spelled(last_name), call_spelled(~not_first_name)));
  }
  return {not_culprit != 0 ? std::optional(static_cast<int>(~not_culprit)) : std::nullopt,
          last_facts == ~not_first_facts};
}

void Group::agree(std::string_view name, std::string_view facts) {
  const auto [culprit, same] = vote(name, facts, false);
  if (culprit) throw_from(*culprit);
  if (same) return;
  const std::string first = broadcast(std::string(facts), 0);
  int other = first == facts ? size : rank;
  MPI_Allreduce(MPI_IN_PLACE, &other, 1, MPI_INT, MPI_MIN, handle);
  shared_failure_ = std::make_exception_ptr(ArgumentError(fmt::format(
      "{}: rank 0 has {}, but rank {} has {}", name, first, other, broadcast(std::string(facts), other))));
  std::rethrow_exception(shared_failure_);
}

void Group::share_failure(std::string_view name) {
  if (all_have_failed()) throw;
  throw_from(vote(name, {}, true).first.value());
}

void Group::throw_from(int culprit) {
  const std::string text = broadcast(rank == culprit ? failure_text() : "", culprit);
  const std::string message = fmt::format("rank {}: {}", culprit, text.substr(1));
  switch (text[0]) {
    case 'A': shared_failure_ = std::make_exception_ptr(ArgumentError(message)); break;
    case 'C': shared_failure_ = std::make_exception_ptr(CompileError(message)); break;
    case 'M': shared_failure_ = std::make_exception_ptr(OutOfMemory(message)); break;
    case 'D': shared_failure_ = std::make_exception_ptr(DeviceError(message)); break;
    case 'F': shared_failure_ = std::make_exception_ptr(FileError(message)); break;
    default: shared_failure_ = std::make_exception_ptr(Error(message));
  }
  std::rethrow_exception(shared_failure_);
}

std::string Group::broadcast(std::string text, int root) const {
  int length = static_cast<int>(std::min<std::size_t>(text.size(), 1 << 20));
  MPI_Bcast(&length, 1, MPI_INT, root, handle);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, handle);
  return text;
}

}  // namespace kernlink::mpi
