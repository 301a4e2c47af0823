#include "kernlink/kernel.hpp"

#include <cstring>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/settings.hpp"
#include "compile/includes.hpp"
#include "user/checks.hpp"
#include "user/kernel_state.hpp"

namespace kernlink {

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
  if (!options.check) merged.check = options_.check;
  return Kernel(state_, merged);
}

Results Kernel::launch(std::span<const Argument> arguments) const {
  Context& context = state_->context_for(options_.device, arguments);
  Launch launch(context, state_->program_on(context), arguments);
  state_->add_bound_textures(context, launch);
  if (!options_.check.value_or(settings::check())) return launch.run(options_);
  launch_checked(state_->prepare(launch, options_, true), state_->checked_on(context));
  return launch.results();
}

std::vector<std::string> kernel_names(const std::filesystem::path& path, KernelOptions options) {
  return UserSource::names_in(read_file(path, max_source_bytes), path, std::move(options));
}

CompiledKernel Kernel::compile_for(const std::string& architecture) const {
  const UserSource& source = state_->source;
  const DeviceInfo gpu{.name = architecture, .gpu = true, .language = Language::cuda, .float64 = true};
  if (!source.runs_on(gpu) || source.is_prebuilt())
    fail("{}: the kernel is {}, but only CUDA C++ compiles for an architecture", source.name(),
         source.language_name());
  const CrossCompiler& compiler = cuda_compiler();
  const ProgramSource program =
      source.kernel_for({gpu, [&](std::string_view name) { return compiler.has_header(name); }});
  try {
    CompiledKernel compiled = compiler.compile_for(program.request, architecture);
    compiled.name = source.name();
    source.complete(compiled.parameters);
    return compiled;
  } catch (const CompileError& error) {
    program.refuse(architecture, error.what());
  }
}

void Kernel::compile(std::optional<Device> device) const {
  Context& context = state_->context_for(device ? device : options_.device);
  state_->program_on(context);
  if (options_.check.value_or(settings::check())) state_->checked_on(context);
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
  // A launch on any queue may be using the variable.
  context.wait(true);
  const Lock lock = context.lock_queue();
  context.upload(variable.address, 0, bytes.data(), std::ssize(bytes), "set_global");
  // No block stands for the variable, so nothing else orders this before a launch on another queue.
  context.backend().wait(stream_of(context.streams().current()), false);
}

HostArray Kernel::get_global(const std::string& name, std::optional<Device> device) const {
  Context& context = state_->context_for(device ? device : options_.device);
  const State::Variable variable = state_->variable_on(context, name);
  const DType type = variable.element().dtype.value_or(uint8);
  Shape shape;
  if (!variable.whole().dtype) shape.push_back(variable.whole().size / type.size());
  if (type.width() > 1) shape.push_back(type.width());
  HostArray values(type.component(), shape);
  context.wait(true);
  const Lock lock = context.lock_queue();
  context.download(values.data(), variable.address, 0, values.nbytes(), "get_global");
  return values;
}

}  // namespace kernlink
