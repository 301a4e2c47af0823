#include "kernlink/kernel.hpp"

#include <atomic>
#include <cstring>
#include <list>
#include <map>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "compile/includes.hpp"
#include "compile/user_source.hpp"
#include "runtime/discovery.hpp"
#include "runtime/launch.hpp"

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
  Context& context_for(const std::optional<Device>& asked, std::span<const Argument> arguments = {}) const {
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
    const Language missing =
        default_device().info().language == Language::cuda ? Language::opencl : Language::cuda;
    fail<DeviceError>("{}: no device runs {}:\n{}", source.name(), source.language_name(),
                      absence_of(missing));
  }

  const std::shared_ptr<Program>& program_on(Context& context) {
    if (const Built* last = last_.load(std::memory_order_acquire);
        last != nullptr && last->context == &context) {
      return last->program;
    }
    return built_on(context).program;
  }

  Variable variable_on(Context& context, const std::string& name) {
    Built& built = built_on(context);
    Lock lock(mutex_);
    if (const auto found = built.variables.find(name); found != built.variables.end()) return found->second;
    lock.unlock();
    const auto description = context.build(source.variable_for(context.info(), name));
    description->parameters.at(0).name = description->parameters.at(1).name = name;
    // One that the kernel never uses may be gone from its code, and then any copy will do.
    auto address = built.program->module->variable(description->symbol);
    if (!address) address = description->module->variable(description->symbol);
    if (!address) fail("{}: `{}` is not a __constant__ or __device__ variable", source.name(), name);
    lock.lock();
    return built.variables.try_emplace(name, Variable{description, *address}).first->second;
  }

  /// Keeps the texture in a variable, and has later launches with no device of their own follow it.
  void bind(Context& context, const std::string& name, TextureUse texture) {
    Built& built = built_on(context);
    const Lock lock(mutex_);
    std::swap(built.textures.try_emplace(name, texture).first->second, texture);
    textures_home_ = &context;
  }

  void add_bound_textures(Context& context, Launch& launch) {
    if (textures_home_ == nullptr) return;
    Built& built = built_on(context);
    Lock lock(mutex_);
    const auto textures = built.textures;
    lock.unlock();
    for (const auto& [name, bound] : textures)
      launch.use(TextureState::of(bound.texture).resident(fmt::format("{}: `{}`", source.name(), name)),
                 bound.role);
  }

 private:
  struct Built {
    Context* context;
    std::shared_ptr<Program> program;
    std::map<std::string, Variable> variables = {};
    std::map<std::string, TextureUse> textures = {};
  };

  Built& built_on(Context& context) {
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
      program = context.build(source.kernel_for(context.info()));
      source.name_parameters(program->parameters);
      lock.lock();
      if (find() == built_.end()) built_.push_back({&context, program});
    }
    last_.store(&*find(), std::memory_order_release);
    return *find();
  }

  Mutex mutex_;
  std::list<Built> built_;
  std::atomic<const Built*> last_ = nullptr;
  std::atomic<Context*> textures_home_ = nullptr;
};

Kernel::Kernel(std::shared_ptr<State> state, const LaunchOptions& options)
    : state_(std::move(state)), options_(options) {
  if (options_.block.rank == 0) options_.block = state_->source.block();
}

Kernel::Kernel(std::string source, KernelOptions options)
    : Kernel(std::make_shared<State>(UserSource(std::move(source), {}, std::move(options))), {}) {}

Kernel Kernel::from_file(const std::filesystem::path& path, KernelOptions options) {
  return Kernel(
      std::make_shared<State>(UserSource(read_file(path, max_source_bytes), path, std::move(options))), {});
}

Kernel Kernel::with(const LaunchOptions& options) const {
  LaunchOptions merged = options;
  if (options.threads.rank == 0 && options.grid.rank == 0) {
    merged.threads = options_.threads;
    merged.grid = options_.grid;
  }
  if (options.block.rank == 0) merged.block = options_.block;
  if (options.shared == 0) merged.shared = options_.shared;
  if (!options.device) merged.device = options_.device;
  return Kernel(state_, merged);
}

Results Kernel::launch(std::span<const Argument> arguments) const {
  Context& context = state_->context_for(options_.device, arguments);
  Launch launch(context, state_->program_on(context), arguments);
  state_->add_bound_textures(context, launch);
  return launch.run(options_);
}

void Kernel::compile(std::optional<Device> device) const {
  state_->program_on(state_->context_for(device ? device : options_.device));
}

KernelInfo Kernel::info(std::optional<Device> device) const {
  Context& context = state_->context_for(device ? device : options_.device);
  const Program& program = *state_->program_on(context);
  const Resources& resources = program.module->resources();
  return {.name = program.name,
          .language = context.info().language,
          .device = context.device(),
          .parameters = program.parameters,
          .build_log = program.log,
          .max_block_threads = resources.max_block_threads,
          .static_shared_bytes = resources.static_shared_bytes,
          .registers = resources.registers,
          .private_bytes = resources.private_bytes};
}

void Kernel::set_global(const std::string& name, const Argument& data, std::optional<Device> device) const {
  const auto texture = TextureUse::of(data);
  Context& context = state_->context_for(device ? device : options_.device, {&data, texture ? 1U : 0U});
  if (const auto* array = std::get_if<Array>(&data.value()))
    return set_global(name, array->get(), context.device());
  const State::Variable variable = state_->variable_on(context, name);
  const Parameter& element = variable.element();
  const Slot slot{state_->source.name(), element, 0};
  if (!element.writable) fail("{}: `{}` is const, so the compiler has built its value in", slot.kernel, name);

  std::vector<std::byte> bytes(element.size);
  const auto* host = std::get_if<Argument::Host>(&data.value());
  const auto* record = std::get_if<Struct>(&data.value());
  if (texture) {
    const auto resident = TextureState::of(texture->texture).resident(slot.kernel, &context);
    texture->check({slot.kernel, variable.whole(), 0}, resident->layout(), Language::cuda);
    std::memcpy(bytes.data(), resident->argument(texture->role).bytes, bytes.size());
    state_->bind(context, name, *texture);
  } else if (element.type.starts_with("__kl::__")) {
    fail("{} is {}, but a texture or surface reference takes a Texture or its surface()", slot.label(),
         describe(data));
  } else if (host != nullptr) {
    const DType type = host_type_for(element, host->data.dtype()).component();
    const HostArray values = converted(host->data, type, slot.label());
    const auto* first = static_cast<const std::byte*>(values.data());
    bytes.assign(first, first + values.nbytes());
  } else if (record != nullptr) {
    bytes = record->bytes;
  } else {
    encode_value(slot, data, bytes.data());
  }
  if (std::ssize(bytes) > variable.whole().size || bytes.size() % element.size != 0) {
    fail("{} has {} bytes, but `{}` is `{}`, which has {} in elements of {}", slot.label(), bytes.size(),
         name, variable.whole().type, variable.whole().size, element.size);
  }
  const Lock lock = context.lock_queue();
  context.upload(variable.address, 0, bytes.data(), std::ssize(bytes), "set_global");
}

HostArray Kernel::get_global(const std::string& name, std::optional<Device> device) const {
  Context& context = state_->context_for(device ? device : options_.device);
  const State::Variable variable = state_->variable_on(context, name);
  const DType type = variable.element().dtype.value_or(uint8);
  Shape shape;
  if (!variable.whole().dtype) shape.push_back(variable.whole().size / type.size());
  if (type.width() > 1) shape.push_back(type.width());
  HostArray values(type.component(), shape);
  context.wait();
  const Lock lock = context.lock_queue();
  context.download(values.data(), variable.address, 0, values.nbytes(), "get_global");
  return values;
}

}  // namespace kernlink
