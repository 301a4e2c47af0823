#include "array/budget.hpp"

#include <algorithm>

#include "schedule/repeats.hpp"

namespace kernlink {
namespace {

/// A value at the end of a shorter chain may stay pending at a cut, and one at the end of a longer one never
/// does.
constexpr int shallow_depth = 16;
constexpr int greatest_depth = 2048;
/// The longest loop that is recognised is half of this.
constexpr std::size_t most_signatures = 4096;
/// Updates of so many bytes are enough work to start on, once there are enough statements to fuse.
constexpr std::int64_t bytes_worth_starting = 256 << 20;
constexpr std::size_t statements_worth_starting = 64;
constexpr std::int64_t least_held_bytes = 16 << 10;

std::uint32_t signature_of(const Recorded& recorded) {
  const ir::Statement& statement = recorded.statement;
  auto signature = reinterpret_cast<std::uintptr_t>(statement.function);
  const auto mix = [&](auto value) { signature = signature * 31 + static_cast<std::uintptr_t>(value); };
  mix(statement.kind);
  mix(statement.shape.size());
  mix(statement.target.type.kind());
  mix(recorded.updated != nullptr);
  for (const ir::Operand& operand : statement.operands) mix(operand.kind);
  return static_cast<std::uint32_t>(signature);
}

/// What pending statements may keep alive that running them at once would have freed.
std::int64_t orphan_budget_for(const Storage& storage) {
  constexpr std::int64_t on_host = 256 << 20, on_gpu = std::int64_t{2} << 30;
  const DeviceMemory* home = storage.home();
  if (home == nullptr) return on_host;
  return std::min(home->limit() / 16, home->info().gpu ? on_gpu : on_host);
}

}  // namespace

bool Budget::count(const Recorded& statement, Storage& target) {
  ++statements_;
  signatures_.push_back(signature_of(statement));
  if (statement.updated) {
    updated_bytes_ += ir::count_of(statement.statement.shape) * statement.statement.target.type.size();
    device_is_idle_ = updated_bytes_ >= bytes_worth_starting && statements_ >= statements_worth_starting;
  } else if (statement.depth > shallow_depth) {
    deep_.push_back(target.weak_from_this());
    too_deep_ = statement.depth >= greatest_depth;
  }
  return statements_ >= allowance_ || too_deep_ || device_is_idle_ ||
         newly_held_bytes_ > most_orphan_bytes_ / 4;
}

void Budget::hold(Storage& storage) {
  if (storage.nbytes() < least_held_bytes || storage.deferred.counts_toward_budget || storage.borrowed())
    return;
  storage.deferred.counts_toward_budget = true;
  held_.push_back(storage.weak_from_this());
  newly_held_bytes_ += storage.nbytes();
  most_orphan_bytes_ = orphan_budget_for(storage);
}

Budget::Due Budget::take_due() {
  Due due;
  if (statements_ >= allowance_ || too_deep_) {
    cut(due);
  } else if (device_is_idle_) {
    due.effects = true;
    restart();
  }
  if (newly_held_bytes_ > most_orphan_bytes_ / 4) find_orphans(due);
  return due;
}

void Budget::restart() {
  signatures_.clear();
  deep_.clear();
  statements_ = 0;
  allowance_ = usual_statements;
  updated_bytes_ = 0;
  device_is_idle_ = false;
}

void Budget::cut(Due& due) {
  due.effects = true;
  for (const std::weak_ptr<Storage>& each : std::exchange(deep_, {})) {
    auto storage = each.lock();
    if (storage && storage->deferred.definition && is_named(storage))
      due.values.push_back(std::move(storage));
  }
  if (signatures_.size() > most_signatures)
    signatures_.erase(signatures_.begin(), signatures_.end() - most_signatures);
  const std::size_t period = ir::period_of(signatures_);
  allowance_ = period == 0 ? usual_statements : std::max(usual_statements / period, std::size_t{1}) * period;
  statements_ = 0;
  updated_bytes_ = 0;
  device_is_idle_ = too_deep_ = false;
}

void Budget::find_orphans(Due& due) {
  newly_held_bytes_ = 0;
  std::int64_t bytes = 0;
  std::erase_if(held_, [&](const std::weak_ptr<Storage>& each) {
    auto storage = each.lock();
    if (!storage) return true;
    if (storage->deferred.reads == 0) {
      storage->deferred.counts_toward_budget = false;
      return true;
    }
    if (!is_named(storage)) {
      bytes += storage->nbytes();
      due.orphans.push_back(std::move(storage));
    }
    return false;
  });
  if (bytes <= most_orphan_bytes_) due.orphans.clear();
}

}  // namespace kernlink
