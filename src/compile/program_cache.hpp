#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/process.hpp"
#include "device/backend.hpp"

namespace kernlink {

/// A kernel that is ready to launch on one device.
struct Program {
  /// What messages call it.
  std::string name;
  std::string symbol;
  std::vector<Parameter> parameters;
  std::string log;
  std::unique_ptr<Module> module;
  bool checked = false;
};

struct ProgramSource {
  std::string name;
  CompileRequest request;
  /// False where the source may include files that are not known, so that the disk cache could go stale.
  bool cacheable = true;
  /// Each follows the errors of a failed compile, if its key is empty or is one of their words.
  std::map<std::string, std::string> notes = {};

  /// Throws CompileError.
  [[noreturn]] void refuse(std::string_view target, std::string_view log) const;
};

/// A program that is compiled, and not yet on the device.
struct Prepared {
  ProgramSource source;
  Binary binary;
  bool from_disk = false;
};

/// Turns source into programs for one device, compiling as seldom as it can. No lock is held while it
/// compiles, and threads that want the same program share one compile.
class ProgramCache {
 public:
  /// A program with global variables of its own, from the disk cache or the compiler.
  std::shared_ptr<Program> build(Backend& backend, ProgramSource source) {
    return load(backend, prepare(backend, std::move(source)));
  }
  /// A built-in's binary, from the disk cache or the compiler. It loads nothing onto the device.
  Prepared prepare_builtin(Backend& backend, ProgramSource source);
  /// The built-in that `key` stands for. `prepared` is called only if it is not in memory.
  std::shared_ptr<Program> builtin(Backend& backend, const std::string& key,
                                   const std::function<Prepared()>& prepared);

  static bool is_on_disk(const Backend& backend, const ProgramSource& source);
  bool has_builtin(const std::string& key) {
    const Lock lock(mutex_);
    return builtins_.contains(key);
  }

  std::int64_t compiles() const { return compiles_; }

 private:
  struct Entry {
    std::shared_ptr<Program> program;
    std::uint64_t last_use;
  };

  Prepared compile(Backend& backend, ProgramSource source);
  Prepared prepare(Backend& backend, ProgramSource source);
  std::shared_ptr<Program> load(Backend& backend, const Prepared& prepared);

  Mutex mutex_;
  std::unordered_map<std::string, Entry> builtins_;
  /// By the disk cache's key and the fork generation, since a child has none of its parent's threads.
  std::map<std::pair<std::string, unsigned>, std::shared_future<Prepared>> under_way_;
  std::uint64_t clock_ = 0;
  std::atomic<std::int64_t> compiles_ = 0;
};

}  // namespace kernlink
