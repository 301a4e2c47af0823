#include "user/launch.hpp"

#include <algorithm>
#include <cstring>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/image_properties.hpp"
#include "base/shape.hpp"
#include "base/text.hpp"
#include "base/types.hpp"
#include "kernlink/create.hpp"

namespace kernlink {
namespace {

Access access_of(const Parameter& parameter) { return parameter.writable ? Access::write : Access::read; }

/// An array whose last axis is a vector's components, whether or not its type is a vector.
Array by_component(const Array& array) { return array.dtype().width() > 1 ? array.components() : array; }

/// What the kernel wrote for a picture, back in the picture's own type and range.
HostArray as_original_picture(const HostArray& written, const HostView& original, const std::string& label) {
  const HostView plain = *reinterpreted(original, original.dtype().component(), label);
  HostArray image(plain.dtype(), plain.shape(), plain.image());
  const double range = plain.image().value().range;
  convert(written.data(), written.dtype(), image.data(), image.dtype(), image.size(),
          {.operation = label,
           .from_range = written.image() ? written.image()->range : range,
           .to_range = range,
           .round = true,
           .clip = true});
  return image;
}

/// The extents from which a launch takes its size. A stack counts as pages x height x width, however many
/// axes its pages have.
BufferShape with_pages_merged(Extents extents, const std::optional<ImageProperties>& image,
                              std::pmr::memory_resource& arena) {
  if (!image || !image->page_axis) return {extents};
  if (image->axes.size() > 2 && image->axes[0].name == 'Y' && image->axes[1].name == 'X') return {extents};
  if (image->axes.size() <= 3 || extents.size() < image->axes.size()) return {extents, true};
  const std::size_t page_axes = image->axes.size() - 2;
  const std::size_t rank = extents.size() - page_axes + 1;
  auto* merged = static_cast<std::int64_t*>(arena.allocate(rank * sizeof(std::int64_t)));
  merged[0] = element_count({extents.begin(), extents.begin() + page_axes});
  std::ranges::copy(extents.subspan(page_axes), merged + 1);
  return {{merged, rank}, true};
}

}  // namespace

Launch::Launch(Context& context, const std::shared_ptr<Program>& program, std::span<const Argument> arguments)
    : context_(context), program_(program), arguments_(arguments) {
  check_count();
  bound_.reserve(arguments.size());
  uses_.reserve(arguments.size());
  extents_.reserve(arguments.size());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const Parameter& parameter = program->parameters[index];
    const Argument::Value& value = arguments[index].value();
    if (const auto texture = TextureUse::of(arguments[index])) {
      bind_texture(index, *texture);
    } else if (const std::string_view advice = texture_advice(parameter); !advice.empty()) {
      slot(index).refuse(describe(arguments[index]), advice);
    } else if (parameter.kind == Parameter::Kind::value) {
      auto* bytes = static_cast<std::byte*>(arena_.allocate(parameter.size));
      std::memset(bytes, 0, parameter.size);
      encode_value(slot(index), arguments[index], bytes);
      bound_.push_back(LaunchArgument::of_value(bytes, parameter.size));
    } else if (parameter.kind == Parameter::Kind::local) {
      const auto* local = std::get_if<Local>(&value);
      if (local == nullptr || local->nbytes < 1 || local->nbytes > max_bytes / 1024) {
        slot(index).refuse(describe(arguments[index]), "pass Local(nbytes), with a positive size");
      }
      local_bytes_ += local->nbytes;
      bound_.push_back(LaunchArgument::of_local(local->nbytes));
    } else if (parameter.kind == Parameter::Kind::other) {
      slot(index).refuse(describe(arguments[index]), "no argument can have that type");
    } else if (std::holds_alternative<std::nullptr_t>(value)) {
      static constexpr Address null = 0;
      bound_.push_back(LaunchArgument::of_value(&null, sizeof null));
    } else if (const auto* array = std::get_if<Array>(&value)) {
      bind_array(index, *array);
    } else if (const auto* host = std::get_if<Argument::Host>(&value)) {
      bind_host(index, host->data);
    } else {
      slot(index).refuse(describe(arguments[index]), "pass an Array or host data");
    }
  }
}

void Launch::check_count() const {
  const std::vector<Parameter>& parameters = program_->parameters;
  if (arguments_.size() == parameters.size()) return;
  std::vector<std::string> declared;
  declared.reserve(parameters.size());
  for (const Parameter& each : parameters) declared.emplace_back(trimmed(each.type + " " + each.name));
  fail("{}: the kernel takes {} argument{} ({}), but was given {}", program_->name, parameters.size(),
       parameters.size() == 1 ? "" : "s", join(declared, ", "), arguments_.size());
}

Extents Launch::extents_of(const Slot& slot, DType type, const Shape& shape, std::int64_t nbytes) {
  const Parameter& parameter = slot.parameter;
  if (parameter.dtype == type) return shape;
  const bool last_axis_is_one =
      !shape.empty() && type.width() == 1 &&
      shape.back() * type.size() == (parameter.dtype ? parameter.dtype->size() : parameter.size);
  if (parameter.dtype) {
    if (type.is_complex() && host_type_for(parameter, type) == type) return shape;
    if (type != parameter.dtype->component()) {
      const DType wanted = parameter.dtype->component().vector(type.width() > 1 ? type.width() : 1);
      if (wanted == type) slot.refuse(type.name(), "pass its components()");
      slot.refuse(type.name(), fmt::format("convert it with astype({})", wanted.name()));
    }
    if (!last_axis_is_one) {
      slot.refuse(fmt::format("{} of shape {}", type.name(), shape_text(shape)),
                  fmt::format("it needs a last axis of {}", parameter.dtype->width()));
    }
    return Extents(shape).first(shape.size() - 1);
  }
  if (parameter.type.find("__nv_bfloat16") != std::string::npos &&
      (is_inexact(type) || type.component().size() > parameter.size))
    slot.refuse(type.name(), "pass the bits as uint16: they are the upper halves of float32 values");
  // A struct or `void`, which takes the bytes of any type.
  if (parameter.size == 1 || parameter.size == type.size()) return shape;
  if (last_axis_is_one && shape.size() > 1) return Extents(shape).first(shape.size() - 1);
  if (nbytes % parameter.size != 0) {
    slot.refuse(fmt::format("{} bytes", nbytes),
                fmt::format("its elements have {} bytes each", parameter.size));
  }
  return {new (arena_.allocate(sizeof nbytes)) std::int64_t(nbytes / parameter.size), 1};
}

void Launch::bind_array(std::size_t index, const Array& array) {
  const Parameter& parameter = program_->parameters[index];
  const View& view = View::of(array, program_->name);
  extents_.push_back(
      with_pages_merged(extents_of(slot(index), view.dtype, view.shape, view.nbytes()), view.image, arena_));
  if (!parameter.writable && !view.storage->initialized()) view.storage->require_values(slot(index).label());
  if (parameter.writable && view.storage->read_only()) {
    if (view.storage->role() == Role::element)
      slot(index).refuse("the copy of an element",
                         "a[i, ...] is a view of it, through which a write would arrive");
    slot(index).refuse("borrowed read-only", "declare the pointer const, or pass a clone");
  }

  const std::int64_t offset = view.offset == 0 ? 0 : view.byte_offset();
  const bool addressable =
      offset == 0 || (context_.capabilities().pointer_offsets && offset % parameter.alignment == 0);
  const bool direct = view.contiguous && addressable && !is_padded(parameter);
  if (!direct) stand_ins_.push_back({.index = index});
  uses_.push_back({view.storage.get(), access_of(parameter)});
  bound_.push_back(LaunchArgument::of_buffer(0, direct ? offset : 0));
}

void Launch::bind_host(std::size_t index, const HostView& data) {
  const Parameter& parameter = program_->parameters[index];
  const std::string label = slot(index).label();
  const DType type = host_type_for(parameter, data.dtype());
  // A flat list of components is as good as one with a last axis, since C++ has no other way to write it.
  const bool flat = type.width() > 1 && data.dtype().width() == 1 && data.shape().size() == 1 &&
                    data.size() % type.width() == 0;
  const HostView shaped = flat ? data.reshape({data.size() / type.width(), type.width()}) : data;

  StandIn& stand_in =
      stand_ins_.emplace_back(StandIn{.index = index, .host = reinterpreted(shaped, type, label)});
  if (!stand_in.host) stand_in.host = stand_in.owned.emplace(converted(shaped, type, label)).view();
  const HostView& host = *stand_in.host;
  extents_.push_back(with_pages_merged(extents_of(slot(index), host.dtype(), host.shape(), host.nbytes()),
                                       host.image(), arena_));
  uses_.push_back({nullptr, access_of(parameter)});
  bound_.push_back(LaunchArgument::of_buffer(0));
}

void Launch::bind_texture(std::size_t index, const TextureUse& given) {
  auto texture = TextureState::of(given.texture).resident(program_->name, &context_);
  const Language language = context_.info().language;
  given.check(slot(index), texture->layout(), language);
  const TextureRole opposite =
      given.role == TextureRole::surface ? TextureRole::texture : TextureRole::surface;
  if (language == Language::opencl && given.role != TextureRole::sampler &&
      std::ranges::count(textures_, std::pair(texture, opposite)) > 0) {
    fail("{} is both read and written, which an OpenCL image cannot be; use two textures",
         slot(index).label());
  }
  bound_.push_back(texture->argument(given.role));
  use(std::move(texture), given.role);
}

/// With no array, the surfaces decide the size of the launch, or else the textures.
void Launch::add_textures() {
  for (const TextureRole deciding : {TextureRole::surface, TextureRole::texture}) {
    const bool decides = extents_.empty();
    for (const auto& [texture, role] : textures_) {
      if (role != deciding) continue;
      if (decides)
        extents_.push_back(with_pages_merged(texture->layout().shape, texture->layout().image, arena_));
      for (const Use& each : texture->uses(role)) uses_.push_back(each);
    }
  }
}

bool Launch::same_memory(const StandIn& a, const StandIn& b) const {
  if (a.host.has_value() != b.host.has_value()) return false;
  if (is_padded(program_->parameters[a.index]) != is_padded(program_->parameters[b.index])) return false;
  const Argument::Value &first = arguments_[a.index].value(), &second = arguments_[b.index].value();
  if (!a.host)
    return View::of(std::get<Array>(first), {}).same_elements(View::of(std::get<Array>(second), {}));
  const auto &one = std::get<Argument::Host>(first), &other = std::get<Argument::Host>(second);
  return one.in_place && other.in_place && one.data.data() == other.data.data() &&
         one.data.dtype() == other.data.dtype() && a.host->dtype() == b.host->dtype() &&
         a.host->shape() == b.host->shape();
}

void Launch::fill(StandIn& stand_in) {
  // What is passed twice is one buffer, or the second copy back would undo the first.
  const StandIn& first = *std::ranges::find_if(
      stand_ins_, [&](const StandIn& each) { return &each == &stand_in || same_memory(each, stand_in); });
  if (&first != &stand_in) {
    stand_in.laid_out = first.laid_out;
    stand_in.elements = first.elements;
    return;
  }

  Array source;
  if (stand_in.host) {
    source = uploaded(context_, *stand_in.host, program_->name);
    stand_in.owned.reset();
  } else {
    source = std::get<Array>(arguments_[stand_in.index].value());
    View::of(source, program_->name).storage->settle_on(context_);
  }

  if (is_padded(program_->parameters[stand_in.index])) {
    const Array components = by_component(source);
    Shape shape = components.shape();
    shape.back() = 4;
    std::vector<Index> three(shape.size(), Slice{});
    three.back() = Slice{0, 3};
    stand_in.laid_out = View::fresh(components.dtype(), std::move(shape), &context_);
    stand_in.elements = stand_in.laid_out.slice(three);
    if (View::of(source, program_->name).storage->initialized()) stand_in.elements.assign(components);
  } else if (stand_in.host) {
    stand_in.laid_out = stand_in.elements = source;
  } else {
    const Array components = by_component(source);
    stand_in.laid_out = stand_in.elements = View::fresh(components.dtype(), components.shape(), &context_);
    if (View::of(source, program_->name).storage->initialized()) stand_in.elements.assign(components);
  }
}

Result Launch::collect(StandIn& stand_in) {
  const std::size_t index = stand_in.index;
  if (!stand_in.host) {
    const auto& array = std::get<Array>(arguments_[index].value());
    by_component(array).assign(stand_in.elements);
    return {index, array};
  }
  const auto& [original, in_place] = std::get<Argument::Host>(arguments_[index].value());
  const std::string label = slot(index).label();
  const HostView layout = *reinterpreted(*stand_in.host, stand_in.host->dtype().component(), label);
  const Array packed =
      View::of(stand_in.elements, label).contiguous ? stand_in.elements : stand_in.elements.clone();
  const auto download = [&](void* to) {
    if (layout.nbytes() > 0)
      HostGate(*View::of(packed, label).storage, program_->name).copy(to, 0, layout.nbytes());
  };
  void* const callers = const_cast<void*>(original.data());
  if (in_place && original.dtype() == layout.dtype()) {
    download(callers);
    return {index, std::monostate()};
  }

  const bool was_flat = original.shape().size() == 1 && original.dtype().width() == 1;
  HostArray written(layout.dtype(), was_flat ? original.shape() : layout.shape(), layout.image());
  download(written.data());
  if (in_place) {
    write_back_changes(written, original, label);
    return {index, std::monostate()};
  }
  if (is_picture(original.image()) && written.dtype() != original.dtype().component()) {
    return {index, as_original_picture(written, original, label)};
  }
  return {index, std::move(written)};
}

Geometry Launch::prepare(const LaunchOptions& options) {
  add_textures();
  const Geometry geometry = launch_size(*program_, context_.info(), options, extents_, local_bytes_);
  for (StandIn& stand_in : stand_ins_) {
    fill(stand_in);
    const auto position = std::ranges::count(std::span(bound_).first(stand_in.index),
                                             LaunchArgument::Kind::buffer, &LaunchArgument::kind);
    uses_[position].storage = View::of(stand_in.laid_out, program_->name).storage.get();
  }
  return geometry;
}

Call Launch::call(const LaunchOptions& options) {
  Call call{context_, program_, prepare(options), {bound_.begin(), bound_.end()}};
  auto use = uses_.begin();
  for (std::size_t index = 0; index < bound_.size(); ++index) {
    if (bound_[index].kind != LaunchArgument::Kind::buffer) continue;
    const auto storage = use++->storage->shared_from_this();
    const bool stands_in = std::ranges::count(stand_ins_, index, &StandIn::index) > 0;
    const std::int64_t bytes =
        stands_in ? storage->nbytes() : std::get<Array>(arguments_[index].value()).nbytes();
    call.buffers.push_back({index, View::wrap({storage, uint8, {bytes}, {1}, bound_[index].amount}),
                            program_->parameters[index].writable});
  }
  call.textures.assign(use, uses_.end());
  return call;
}

Results Launch::run(const LaunchOptions& options) {
  const Geometry geometry = prepare(options);
  if (std::ranges::count(geometry.grid, 0) == 0) {
    Gate gate(context_, uses_, program_->name);
    auto use = uses_.begin();
    for (LaunchArgument& argument : bound_) {
      if (argument.kind == LaunchArgument::Kind::buffer) argument.block = gate.address(*use++->storage);
    }
    context_.launch(gate, *program_, geometry, bound_);
  }
  return results();
}

Results Launch::results() {
  const std::vector<Parameter>& parameters = program_->parameters;
  Results results;
  results.parameters_ = {program_, &parameters};
  results.results_.reserve(std::ranges::count(parameters, true, &Parameter::writable));
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (!parameters[index].writable) continue;
    const auto stand_in = std::ranges::find(stand_ins_, index, &StandIn::index);
    const auto* array = std::get_if<Array>(&arguments_[index].value());
    results.results_.push_back(stand_in != stand_ins_.end() ? collect(*stand_in)
                               : array != nullptr           ? Result(index, *array)
                                                            : Result(index, nullptr));
  }
  return results;
}

}  // namespace kernlink
