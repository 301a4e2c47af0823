#include "queue/launch_list.hpp"

#include "queue/context.hpp"

namespace kernlink {

void LaunchList::add(std::shared_ptr<Program> program, const Geometry& geometry,
                     std::span<const LaunchArgument> arguments) {
  if (launches_.empty()) context_.begin_backlog(*this);
  for (const LaunchArgument& argument : arguments) {
    const auto* bytes = static_cast<const std::byte*>(argument.bytes);
    if (argument.kind == LaunchArgument::Kind::value)
      values_.insert(values_.end(), bytes, bytes + argument.amount);
  }
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
  argument_counts_.push_back(arguments.size());
  launches_.push_back({program->module.get(), geometry});
  programs_.push_back(std::move(program));
}

void LaunchList::link() {
  const std::byte* value = values_.data();
  for (LaunchArgument& argument : arguments_) {
    if (argument.kind == LaunchArgument::Kind::value)
      argument.bytes = std::exchange(value, value + argument.amount);
  }
  const LaunchArgument* first = arguments_.data();
  for (std::size_t index = 0; index < launches_.size(); first += argument_counts_[index++])
    launches_[index].arguments = {first, argument_counts_[index]};
}

void LaunchList::launch() {
  link();
  bool has_replayed = false;
  if (queued_ == 0)
    context_.command([] { return "replay"; }, [&] { has_replayed = context_.backend().replay(launches_); });
  for (; queued_ < launches_.size(); ++queued_) {
    const ModuleLaunch& next = launches_[queued_];
    if (has_replayed) {
      context_.count_launch();
    } else {
      context_.queue(*programs_[queued_], next.geometry,
                     [&] { next.module->launch(next.geometry, next.arguments); });
    }
  }
  programs_.clear();
  launches_.clear();
  argument_counts_.clear();
  arguments_.clear();
  values_.clear();
  queued_ = 0;
}

}  // namespace kernlink
