#include "user/kernel_state.hpp"

#include "base/error.hpp"
#include "queue/discovery.hpp"
#include "user/checks.hpp"

namespace kernlink {
namespace {

Target target_of(Context& context) {
  return {context.info(), [&](std::string_view name) { return context.backend().has_header(name); }};
}

}  // namespace

Context& Kernel::State::context_for(const std::optional<Device>& asked,
                                    std::span<const Argument> arguments) const {
  Context* chosen = home_on(asked);
  for (const Argument& argument : arguments) {
    const auto* array = std::get_if<Array>(&argument.value());
    Context* home = array != nullptr ? View::of(*array, source.name()).home() : nullptr;
    if (const auto use = chosen == nullptr ? TextureUse::of(argument) : std::nullopt)
      home = TextureState::of(use->texture).home();
    if (home != nullptr && chosen != nullptr && home != chosen)
      fail_mixed_devices(source.name(), *chosen, *home);
    if (home != nullptr) chosen = home;
  }
  if (chosen == nullptr) chosen = textures_home_;
  if (chosen != nullptr) return *chosen;
  if (Context& usual = Context::of(default_device()); source.runs_on(usual.info())) return usual;
  if (Context* best = best_context([&](const DeviceInfo& device) { return source.runs_on(device); }))
    return *best;
  if (source.is_prebuilt())
    fail<DeviceError>("{}: {} runs only on `cuda`, and there is no such device; `cpu` needs the source",
                      source.name(), source.language_name());
  const Language missing =
      default_device().info().language == Language::cuda ? Language::opencl : Language::cuda;
  fail<DeviceError>("{}: no device runs {}:\n{}", source.name(), source.language_name(), absence_of(missing));
}

Kernel::State::Variable Kernel::State::variable_on(Context& context, const std::string& name) {
  Built& built = built_on(context);
  Lock lock(mutex_);
  if (const auto found = built.variables.find(name); found != built.variables.end()) return found->second;
  lock.unlock();
  const auto description = context.build(source.variable_for(target_of(context), name));
  description->parameters.at(0).name = description->parameters.at(1).name = name;
  // One that the kernel never uses may be gone from its code, and then any copy will do.
  auto address = built.program->module->variable(description->symbol);
  if (!address) address = description->module->variable(description->symbol);
  if (!address) fail("{}: `{}` is not a __constant__ or __device__ variable", source.name(), name);
  lock.lock();
  return built.variables.try_emplace(name, Variable{description, *address}).first->second;
}

void Kernel::State::bind(Context& context, const std::string& name, TextureUse texture) {
  Built& built = built_on(context);
  const Lock lock(mutex_);
  std::swap(built.textures.try_emplace(name, texture).first->second, texture);
  textures_home_ = &context;
}

void Kernel::State::add_bound_textures(Context& context, Launch& launch) {
  if (textures_home_ == nullptr) return;
  Built& built = built_on(context);
  Lock lock(mutex_);
  const auto textures = built.textures;
  lock.unlock();
  for (const auto& [name, bound] : textures)
    launch.use(TextureState::of(bound.texture).resident(fmt::format("{}: `{}`", source.name(), name)),
               bound.role);
}

Kernel::State::Built& Kernel::State::built_on(Context& context) {
  const auto find = [&] { return std::ranges::find(built_, &context, &Built::context); };
  std::shared_ptr<Program> program;
  Lock lock(mutex_);
  if (find() == built_.end()) {
    lock.unlock();
    if (!source.runs_on(context.info())) {
      fail("{}: the kernel is {}, but {} runs {}; choose a device that runs it (an Array moves with to())",
           source.name(), source.language_name(), context.info().name,
           language_name(context.info().language));
    }
    program = context.build(source.kernel_for(target_of(context)));
    source.complete(program->parameters);
    lock.lock();
    if (find() == built_.end()) built_.push_back({&context, program});
  }
  last_.store(&*find(), std::memory_order_release);
  return *find();
}

const Program* Kernel::State::checked_on(Context& context) {
  if (!context.capabilities().checks_accesses) return nullptr;
  Built& built = built_on(context);
  Lock lock(mutex_);
  if (built.checked) return built.checked.get();
  lock.unlock();
  ProgramSource checked = source.kernel_for(target_of(context));
  checked.request.checked = true;
  const auto program = context.build(std::move(checked));
  lock.lock();
  if (!built.checked) built.checked = program;
  return built.checked.get();
}

void Kernel::State::copy_variables(Context& context, State& other) {
  if (&other == this) return;
  Lock lock(other.mutex_);
  // With its macros still to be chosen, it may never have been built.
  const auto found = std::ranges::find(other.built_, &context, &Built::context);
  if (found == other.built_.end()) return;
  const Built theirs = *found;  // NOLINT(performance-unnecessary-copy-initialization): it outlives the lock
  lock.unlock();
  for (const auto& [name, from] : theirs.variables) {
    if (!from.element().writable) continue;
    const Variable to = variable_on(context, name);
    std::vector<std::byte> bytes(std::min(from.whole().size, to.whole().size));
    const Lock queue = context.lock_queue();
    context.download(bytes.data(), from.address, 0, std::ssize(bytes), "tune");
    context.upload(to.address, 0, bytes.data(), std::ssize(bytes), "tune");
  }
  for (const auto& [name, texture] : theirs.textures) bind(context, name, texture);
}

Call Kernel::State::prepare(Launch& launch, const LaunchOptions& options, bool checks) const {
  try {
    return launch.call(options);
  } catch (const BeyondLimits& error) {
    if (checks) fail_limit(source.name(), error.what());
    throw;
  }
}

}  // namespace kernlink
