#pragma once

#include <functional>

#include "array/launching.hpp"

// The one owner of all that is pending.
//
// It has one lock over the links between statements and storage, which is held briefly, and one for each
// device, which is held while a batch runs there. They are taken in the order: a device's, the device's
// queue, the links'.
namespace kernlink::recorder {

/// Comes before `define` and `update`. It runs earlier statements if a budget has been reached, and fills in
/// this one's depth and what it reads through others.
void prepare(Recorded& statement);
/// Makes the new storage `target` pending.
void define(Storage& target, std::unique_ptr<Recorded> statement);
/// Adds an update of storage that lives on `context`.
void update(Context& context, std::unique_ptr<Recorded> statement);

/// Runs what is pending on a small statement's inputs, and on the storage that it updates, if the interpreter
/// can do all that. Returns whether nothing is left.
bool clear_the_way(Context& context, const Recorded& statement, Storage* updated);

/// The stored arrays that `storage` is computed from, or else `storage` itself.
std::vector<std::shared_ptr<Storage>> sources_of(Storage& storage);
/// Calls `look` while no pending statement changes. It may call `definition_of`, but may run nothing.
void inspect(const std::function<void()>& look);

/// The home of `storage`, or else of one of its sources, or else the default device.
Context& likely_home(Storage& storage);

/// A kernel that computes the values of a request's last statement, and what it reads. None of that changes
/// while the receiver runs.
using InputReceiver = std::function<void(const ir::Kernel& kernel, const Batch& batch)>;
/// Queues what `request` needs.
void run(Context& context, const Request& request, const InputReceiver& receive = {});
/// Shows `look` the batch that `run` would take, and runs nothing on that device.
void preview(Context& context, const Request& request, const std::function<void(const Batch&)>& look);

/// Runs what is pending on `storage`, and then frees it. Its own values are not computed unless those need
/// them.
void unload(Storage& storage);
/// For the end of a scope on `lane`. An error is left for the next read or wait.
void leave(Context& context, const std::shared_ptr<Lane>& lane) noexcept;

}  // namespace kernlink::recorder
