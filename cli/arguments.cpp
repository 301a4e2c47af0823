#include "arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <sstream>

#include "kernlink/create.hpp"
#include "kernlink/io.hpp"
#include "literals.hpp"
#include "structs.hpp"

namespace cli {
namespace {

using Kind = kl::Parameter::Kind;

std::optional<std::string_view> after(std::string_view prefix, std::string_view word) {
  if (!word.starts_with(prefix)) return {};
  return word.substr(prefix.size());
}

/// The type of a literal's numbers. A vector's components are the last axis, as in all host data.
kl::DType component_type(const kl::Parameter& parameter) {
  if (!parameter.dtype) {
    wrong_usage("`{}` does not say what type the numbers have; give a .npy file", parameter.type);
  }
  return parameter.dtype->component();
}

void store(const kl::Scalar& number, kl::HostArray& array, std::int64_t index) {
  const kl::DType type = array.dtype();
  void* out = static_cast<std::byte*>(array.data()) + index * type.size();
  std::visit(
      [&]<class T>(T value) {
        try {
          kl::HostView(&value, kl::dtype_of<T>, {}).get(out, type, 1);
        } catch (const kl::ArgumentError&) {
          if constexpr (std::is_arithmetic_v<T>) {
            wrong_usage("{} cannot hold the value {}", type.name(), value);
          } else {
            wrong_usage("{} cannot hold the value {}{:+}j", type.name(), value.real(), value.imag());
          }
        }
      },
      number.value());
}

bool is_complex(const kl::Scalar& number) { return number.dtype().is_complex(); }

kl::HostArray array_of(const List& list, const kl::Parameter& parameter) {
  kl::DType type = component_type(parameter);
  // Kernels take complex numbers as float2 or double2.
  if (type.is_floating() && parameter.dtype == type.vector(2) &&
      std::ranges::any_of(list.values, is_complex)) {
    type = kl::result_type(type, kl::complex64);
  }
  kl::HostArray array(type, list.shape);
  for (std::int64_t index = 0; index < array.size(); ++index) store(list.values[index], array, index);
  return array;
}

kl::HostArray array_of(Range range, kl::DType type) {
  if (range.last < range.first) wrong_usage("a range counts up, but {} is above {}", range.first, range.last);
  std::int64_t count = 0;
  if (__builtin_sub_overflow(range.last, range.first, &count) || __builtin_add_overflow(count, 1, &count)) {
    wrong_usage("the range is too long for an array");
  }
  kl::HostArray array(type, {count});
  // If the ends fit, so does all between them.
  store(range.first, array, 0);
  store(range.last, array, count - 1);
  std::vector<std::int64_t> run;
  for (std::int64_t done = 0; done < count; done += std::ssize(run)) {
    run.resize(std::min<std::int64_t>(count - done, 1 << 16));
    for (std::int64_t index = 0; index < std::ssize(run); ++index) run[index] = range.first + done + index;
    kl::HostView(run).get(static_cast<std::byte*>(array.data()) + done * type.size(), type, std::ssize(run));
  }
  return array;
}

kl::HostArray zeros(std::string_view extents, kl::DType type) {
  const auto shape = parse_extents(extents);
  if (!shape) wrong_usage("`{}` is not a shape such as 100 or 4x5", extents);
  kl::HostArray array(type, *shape);
  std::memset(array.data(), 0, array.nbytes());
  return array;
}

kl::HostArray parse_buffer(const std::string& word, const kl::Parameter& parameter) {
  const std::string_view text = trimmed(word);
  std::error_code ignored;
  const bool exists = std::filesystem::exists(word, ignored);
  if (const auto range = parse_range(text)) return array_of(*range, component_type(parameter));
  if (const auto extents = after("zeros:", text)) return zeros(*extents, component_type(parameter));
  if (text.starts_with('[') && !exists) return array_of(parse_list(text), parameter);
  if (!exists && (parse_number(text) || text.starts_with('@') || text.starts_with("local:"))) {
    wrong_usage("`{}` takes an array (a file, [1,2,3], 1..100 or zeros:4x5), not `{}`", parameter.type, text);
  }
  kl::HostArray data = kl::read_host(word);
  // A launch scales only a picture of integers to a range of 1.
  const bool is_float_picture = data.image() && !data.image()->counts && data.dtype().is_floating();
  if (is_float_picture && data.image()->range != 1 && parameter.dtype && parameter.dtype->is_floating())
    return kl::read(word, {.dtype = data.dtype()}).get();
  return data;
}

/// Its texels are left in `data`.
Value parse_texture(std::string_view text, kl::Parameter parameter, kl::Device device,
                    std::optional<kl::HostArray>& data) {
  kl::TextureOptions options{.writable = parameter.kind == Kind::surface, .device = device};
  bool is_over = false;
  if (const auto rest = after("texture:", text)) {
    const std::size_t end = rest->find(':');
    if (end == rest->npos)
      wrong_usage("a texture with options is written texture:linear,wrap:FILE, not `{}`", text);
    std::istringstream words{std::string(rest->substr(0, end))};
    for (std::string word; std::getline(words, word, ',');) {
      if (word == "nearest" || word == "linear") {
        options.filter = word;
      } else if (word == "clamp" || word == "wrap" || word == "mirror" || word == "border") {
        options.address = word;
      } else if (word == "normalized" || word == "over") {
        (word == "over" ? is_over : options.normalized) = true;
      } else if (word == "unit") {
        options.read = "normalized";
      } else {
        options.dtype = kl::DType(word);
      }
    }
    text = rest->substr(end + 1);
  }
  if (options.filter == "linear" && options.dtype && options.dtype->is_integer() &&
      options.read != "normalized")
    wrong_usage("`linear` cannot give raw integers of {}; add `unit`, or use float32", options.dtype->name());
  parameter.dtype = options.dtype.value_or(kl::float32);
  data = parse_buffer(std::string(text), parameter);
  const kl::Texture texture =
      is_over ? kl::Texture::over(kl::load(*data, {.dtype = options.dtype, .device = device}).reshape({-1}),
                                  options)
              : kl::Texture(*data, options);
  return options.writable ? Value(texture.surface()) : Value(texture);
}

kl::Sampler sampler_before(std::string_view text, const std::vector<Value>& values, std::size_t index) {
  while (text == "sampler" && index-- > 0) {
    if (const auto* texture = std::get_if<kl::Texture>(&values[index])) return texture->sampler();
  }
  wrong_usage("a sampler is written `sampler`, and must come after a texture");
}

bool is_struct(std::string_view text) {
  return text.starts_with('{') || (text.starts_with('[') && trimmed(text.substr(1)).starts_with('{'));
}

Value struct_value(kl::HostArray bytes, const kl::Parameter& parameter) {
  if (parameter.kind == Kind::buffer) return bytes;
  return kl::Struct(bytes.data(), bytes.nbytes());
}

/// The first array and its parameter.
struct Subject {
  const kl::HostArray* array = nullptr;
  const kl::Parameter* parameter = nullptr;
};

std::int64_t property(std::string_view name, const Subject& subject) {
  if (name != "width" && name != "height" && name != "channels" && name != "size") {
    wrong_usage("there is no property `@{}`; there are @width, @height, @channels and @size", name);
  }
  if (subject.array == nullptr) wrong_usage("@{} is a property of the first array, but there is none", name);
  const kl::HostArray& array = *subject.array;
  const std::optional<kl::DType>& type = subject.parameter->dtype;
  const int vector_width = type && !array.dtype().is_complex() ? type->width() : 1;
  // The kernel compares @size with an index, so it counts whole vectors or structs.
  if (name == "size" && subject.parameter->kind != Kind::buffer) return array.size();
  if (name == "size") return type ? array.size() / vector_width : array.nbytes() / subject.parameter->size;
  kl::Shape shape = array.shape();
  const auto take_last = [&] {
    if (shape.empty()) return std::int64_t{1};
    const std::int64_t extent = shape.back();
    shape.pop_back();
    return extent;
  };
  bool channel_axis = shape.size() >= 3 && shape.back() <= 4;
  if (array.image()) channel_axis = array.image()->channel_axis;
  if (vector_width > 1) channel_axis = true;
  const std::int64_t channels = channel_axis ? take_last() : 1;
  const std::int64_t width = take_last();
  return name == "channels" ? channels : name == "width" ? width : take_last();
}

Value parse_value(std::string_view text, const kl::Parameter& parameter, const Subject& subject) {
  if (parameter.kind != Kind::value || !parameter.dtype) {
    if (parameter.kind == Kind::value)
      wrong_usage("`{}` takes its members in braces, such as {{1, 2.5}}", parameter.type);
    wrong_usage("`{}` cannot be given on the command line", parameter.type);
  }
  const auto number = parse_number(text);
  if (number && is_complex(*number)) return *number;
  if (const int width = parameter.dtype->width(); width > 1) {
    List list = text.starts_with('[') ? parse_list(text) : List{};
    if (list.shape == kl::Shape{width}) return std::move(list.values);
    wrong_usage("`{}` takes a list of {} numbers, not `{}`", parameter.type, width, text);
  }
  if (const auto name = after("@", text)) return kl::Scalar(property(*name, subject));
  if (number) return *number;
  wrong_usage("`{}` takes a number or a property such as @size, not `{}`", parameter.type, text);
}

Value parse(const std::string& word, const kl::Parameter& parameter, const Subject& subject) {
  const std::string_view text = trimmed(word);
  if (parameter.kind == Kind::buffer && (text == "null" || text == "NULL" || text == "nullptr"))
    return nullptr;
  if (parameter.kind == Kind::buffer) return parse_buffer(word, parameter);
  if (parameter.kind != Kind::local) return parse_value(text, parameter, subject);
  if (const auto bytes = parse_count(after("local:", text).value_or(""))) return kl::Local(*bytes);
  wrong_usage("a __local pointer takes local:BYTES, not `{}`", text);
}

void check_count(std::size_t given, const kl::KernelInfo& kernel) {
  if (given == kernel.parameters.size()) return;
  std::vector<std::string> parameters;
  parameters.reserve(kernel.parameters.size());
  for (const kl::Parameter& each : kernel.parameters) {
    parameters.emplace_back(trimmed(each.type + " " + each.name));
  }
  wrong_usage("{}({}) takes {} argument{}, not {}", kernel.name, fmt::join(parameters, ", "),
              parameters.size(), parameters.size() == 1 ? "" : "s", given);
}

}  // namespace

std::vector<Value> parse_arguments(const std::vector<std::string>& words, const kl::KernelInfo& kernel,
                                   const SourceOptions& source) {
  check_count(words.size(), kernel);
  // Arrays go first, since a property may come before the array that it describes.
  std::vector<std::size_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  const auto is_texture = [&](std::size_t index) {
    return kernel.parameters[index].kind == Kind::texture || kernel.parameters[index].kind == Kind::surface;
  };
  std::stable_partition(order.begin(), order.end(), [&](std::size_t index) {
    return kernel.parameters[index].kind == Kind::buffer || is_texture(index);
  });
  std::vector<std::optional<kl::HostArray>> texels(words.size());

  std::vector<Value> values(words.size(), kl::Scalar(0));
  Subject subject;
  for (const std::size_t index : order) {
    const kl::Parameter& parameter = kernel.parameters[index];
    try {
      const std::string_view text = trimmed(words[index]);
      if (is_texture(index)) {
        values[index] = parse_texture(text, parameter, kernel.device, texels[index]);
      } else if (parameter.kind == Kind::sampler) {
        values[index] = sampler_before(text, values, index);
      } else if (!parameter.dtype && parameter.kind != Kind::other && is_struct(text)) {
        values[index] = struct_value(parse_structs(text, parameter, source, kernel), parameter);
      } else {
        values[index] = parse(words[index], parameter, subject);
      }
    } catch (const kl::ArgumentError& error) {
      wrong_usage("{}: argument {}{}: {}", kernel.name, index + 1,
                  parameter.name.empty() ? "" : fmt::format(" (`{}`)", parameter.name), error.what());
    }
    if (subject.array == nullptr)
      subject = {texels[index] ? &*texels[index] : std::get_if<kl::HostArray>(&values[index]), &parameter};
  }
  return values;
}

}  // namespace cli
