#pragma once

#include <atomic>
#include <list>
#include <map>

#include "compile/user_source.hpp"
#include "user/launch.hpp"

namespace kernlink {

/// A source, and what has been built from it for each device.
class Kernel::State {
 public:
  /// A global variable: where it lies, its innermost element, and its whole.
  struct Variable {
    std::shared_ptr<Program> description;
    Address address;
    const Parameter& element() const { return description->parameters.at(0); }
    const Parameter& whole() const { return description->parameters.at(1); }
  };

  explicit State(UserSource source) : source(std::move(source)) {}

  const UserSource source;

  /// The device that was asked for, or else that of the arrays, or else one that runs the language.
  Context& context_for(const std::optional<Device>& asked, std::span<const Argument> arguments = {}) const;

  const std::shared_ptr<Program>& program_on(Context& context) {
    const Built* last = last_.load(std::memory_order_acquire);
    return last != nullptr && last->context == &context ? last->program : built_on(context).program;
  }
  /// Null where the device cannot check accesses.
  const Program* checked_on(Context& context);
  Variable variable_on(Context& context, const std::string& name);

  /// Keeps the texture in a variable, and has later launches with no device of their own follow it.
  void bind(Context& context, const std::string& name, TextureUse texture);
  void add_bound_textures(Context& context, Launch& launch);
  /// Takes the values of the variables that the host has reached in `other`, which has the same text.
  void copy_variables(Context& context, State& other);

  /// A size beyond the device's limits is a CheckError if `checks`.
  Call prepare(Launch& launch, const LaunchOptions& options, bool checks) const;

 private:
  struct Built {
    Context* context;
    std::shared_ptr<Program> program;
    std::shared_ptr<Program> checked = {};
    std::map<std::string, Variable> variables = {};
    std::map<std::string, TextureUse> textures = {};
  };

  Built& built_on(Context& context);

  Mutex mutex_;
  std::list<Built> built_;
  std::atomic<const Built*> last_ = nullptr;
  std::atomic<Context*> textures_home_ = nullptr;
};

}  // namespace kernlink
