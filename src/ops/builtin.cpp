#include "ops/builtin.hpp"

#include <cstring>
#include <numeric>

#include "array/reading.hpp"
#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/settings.hpp"
#include "base/small_vector.hpp"
#include "base/text.hpp"
#include "interpret/interpreter.hpp"
#include "kernels/kernel_file.hpp"
#include "kernlink/create.hpp"

namespace kernlink {

Builtin& Builtin::spell(std::string_view macro, std::string_view text) {
  definitions_.append("#define ").append(macro).append(" ").append(text).append("\n");
  return *this;
}

Builtin& Builtin::add(std::string_view source) {
  definitions_.append(source);
  return *this;
}

Builtin& Builtin::define(std::string_view alias, DType type) {
  definitions_.append("typedef kl_").append(type.name()).append(" ").append(alias).append(";\n");
  return define(std::string(alias) + "_BYTES", type.size());
}

Builtin& Builtin::table(HostArray values, std::int64_t leave) {
  const std::int64_t room = settings::emulates("gpu-shape") ? 1536 : context_.capabilities().argument_bytes;
  if (values.nbytes() > room - 512 - leave) {
    large_table_ = load(std::move(values), {.device = context_.device()});
    spell("KL_TABLE(Type, name)", "KL_GLOBAL const Type* KL_RESTRICT name");
    return spell("KL_VALUES(name)", "name").spell("KL_TABLE_SPACE", "KL_GLOBAL");
  }
  // NVIDIA's compilers copy a short struct to slow memory before they index it.
  small_table_.assign(std::max<std::int64_t>(values.nbytes(), 256), {});
  std::memcpy(small_table_.data(), values.data(), values.nbytes());
  definitions_ += fmt::format("typedef struct {{ kl_{} values[{}]; }} Table;\n", values.dtype().name(),
                              small_table_.size() / values.dtype().size());
  return spell("KL_TABLE(Type, name)", "const Table name")
      .spell("KL_VALUES(name)", "name.values")
      .spell("KL_TABLE_SPACE", "");
}

Builtin& Builtin::texture(std::shared_ptr<ResidentTexture> texture) {
  texture_ = std::move(texture);
  const TextureSpec spec = texture_->layout().spec();
  const bool is_signed = spec.texel.is_signed_integer();
  spell("READS", spec.reads_floats() ? "float4" : is_signed ? "int4" : "uint4");
  return spell("SUFFIX", spec.reads_floats() ? "f"
                         : is_signed         ? "i"
                                             : "ui")
      .define("RANK", spec.over ? 0 : spec.rank);
}

std::string Builtin::key() const { return fmt::format("{} {} {}\n{}", name_, file_, group_, definitions_); }

Builtin& Builtin::input(const Array& array, DType type, int vector, Combiner combiner) {
  input_ = array;
  input_type_ = type.component();
  vector_ = vector;
  combiner_ = std::move(combiner);
  return *this;
}

Builtin& Builtin::input(const ir::Plan& plan, const Batch& batch, Combiner combiner) {
  step_plan_ = &plan;
  step_batch_ = &batch;
  combiner_ = std::move(combiner);
  return *this;
}

std::string Builtin::source(const ir::Plan* plan) const {
  std::string prelude = builtin_prelude(context_.info(), {.group = group_});
  if (plan != nullptr) prelude += input_source(*plan, combiner_);
  return kernel_file_source(file_, prelude + definitions_);
}

Prepared Builtin::prepare(const ir::Plan* plan) const {
  return context_.prepare_builtin({std::string(name_), {.source = source(plan), .entry = "kl_main"}});
}

Builtin& Builtin::compile_ahead() {
  // Where no thread can be started, it is compiled at the launch.
  if (!context_.has_builtin(key()))
    compiling_ = std::async(std::launch::async | std::launch::deferred,
                            [copy = *this] { return copy.prepare(nullptr); });
  return *this;
}

void Builtin::require_groups(std::int64_t groups) const {
  if (groups > context_.info().max_grid[0]) fail("{}: the array's shape needs too large a launch", name_);
}

void Builtin::add_extras(SmallVector<Use, 8>& uses, LaunchArguments& arguments) const {
  if (!View::is_empty_handle(large_table_)) {
    uses.push_back({View::of(large_table_, name_).storage.get(), Access::read});
    arguments.push_back(LaunchArgument::of_buffer(0));
  }
  if (!small_table_.empty())
    arguments.push_back(LaunchArgument::of_value(small_table_.data(), std::ssize(small_table_)));
  if (!texture_) return;
  arguments.push_back(texture_->argument(TextureRole::texture));
  if (context_.info().language == Language::opencl)
    arguments.push_back(texture_->argument(TextureRole::sampler));
  std::ranges::copy(texture_->uses(TextureRole::texture), std::back_inserter(uses));
}

void Builtin::launch(std::int64_t groups, std::span<const Buffer> buffers, LaunchArgument fixed) const {
  require_groups(groups);
  SmallVector<Use, 8> uses;
  LaunchArguments arguments;
  for (const auto& [array, access] : buffers) {
    if (View::is_empty_handle(array)) continue;
    const View& view = View::of(array, name_);
    uses.push_back(
        {view.storage.get(), access == Access::overwrite && !view.whole() ? Access::write : access});
    arguments.push_back(LaunchArgument::of_buffer(0, view.byte_offset()));
  }
  arguments.push_back(fixed);
  add_extras(uses, arguments);
  if (View::is_empty_handle(input_))
    return queue(groups, std::move(uses), std::move(arguments), step_plan_, step_batch_);

  // The interpreter computes a small input sooner than a kernel could be compiled for its expression.
  if (input_.size() <= most_interpreted_elements && Interpreter::of(context_) != nullptr)
    View::of(input_, name_).storage->evaluate();
  SmallVector<Storage*, 8> demanded, expiring;
  for (const Use& use : uses) {
    if (use.storage->pending()) demanded.push_back(use.storage);
    if (use.access == Access::read) continue;
    expiring.push_back(use.storage);
    use.storage->deferred.count_write();
  }
  const auto with_input = [&] {
    read_fused(context_, input_, input_type_, name_,
               {{demanded.data(), demanded.size()}, {expiring.data(), expiring.size()}},
               [&](const ir::Kernel& kernel, const Batch& batch) {
                 const ir::Plan plan(kernel, {batch.graph.buffers.data(), batch.graph.buffers.size()},
                                     {.group = group_}, vector_);
                 queue(groups, uses, arguments, &plan, &batch);
               });
  };
  try {
    with_input();
  } catch (const OutOfMemory&) {
    // What it is computed from may not fit on the device together.
    if (!View::of(input_, name_).storage->pending()) throw;
    evaluate(input_);
    with_input();
  }
}

void Builtin::queue(std::int64_t groups, SmallVector<Use, 8> uses, LaunchArguments arguments,
                    const ir::Plan* plan, const Batch* batch) const {
  const auto program = context_.builtin(plan != nullptr ? key() + combiner_.key() + plan->key() : key(), [&] {
    return compiling_.valid() ? compiling_.get() : prepare(plan);
  });
  if (plan != nullptr) {
    for (const int buffer : plan->buffers) {
      Storage* storage = batch->storages[buffer].get();
      uses.push_back({storage, access_to(plan->kernel, buffer, storage->nbytes())});
    }
  }
  Gate gate(context_, {uses.data(), uses.size()}, name_,
            batch != nullptr ? Gate::Caller::scheduler : Gate::Caller::program);
  auto use = uses.begin();
  for (LaunchArgument& argument : arguments) {
    if (argument.kind == LaunchArgument::Kind::buffer) argument.block = gate.address(*use++->storage);
  }
  std::vector<std::int64_t> layout;
  if (plan != nullptr) {
    layout = plan->layout();
    SmallVector<Address, 8> blocks;
    for (const int buffer : plan->buffers) blocks.push_back(gate.address(*batch->storages[buffer]));
    add_arguments(arguments, *plan, layout, batch->graph, {blocks.data(), blocks.size()});
  }
  context_.launch(gate, *program, {.grid = {groups, 1, 1}, .block = {group_, 1, 1}},
                  {arguments.data(), arguments.size()});
}

int vector_for(Context& context, const Array& array, DType type, std::int64_t multiple) {
  if (context.work_shape().group == 1) return 1;
  const std::int64_t most = type.component().size() > 1 ? 4 : 8;
  return static_cast<int>(std::gcd(multiple, std::min(16 / array.dtype().component().size(), most)));
}

bool is_addressable(Context& context, std::int64_t byte_offset) {
  return byte_offset == 0 || (context.capabilities().pointer_offsets && byte_offset % 16 == 0);
}

bool is_addressable(Context& context, const View& view) {
  return view.contiguous && is_addressable(context, view.byte_offset());
}

Array addressable(Context& context, const Array& array) {
  return is_addressable(context, View::of(array, {})) ? array : array.clone();
}

Array storage_of(const Array& array) {
  const auto& storage = View::of(array, {}).storage;
  return View::over(storage, uint8, {storage->nbytes()});
}

std::int64_t bits_of(const Scalar& number, DType type) {
  std::int64_t bits = 0;
  if (!encode(number, type, &bits)) fail("{} cannot hold the value {}", type.name(), scalar_text(number));
  return bits;
}

}  // namespace kernlink
