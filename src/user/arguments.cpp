#include "user/arguments.hpp"

#include <cstring>

#include "base/convert.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace kernlink {
namespace {

/// The complex type that a `float2` or `double2` stands for.
std::optional<DType> as_complex(DType type) {
  if (type.width() != 2) return {};
  if (type.component() == float32) return complex64;
  if (type.component() == float64) return complex128;
  return {};
}

void encode_number(const Slot& slot, const Scalar& number, DType type, std::byte* out) {
  if (!encode(number, type, out)) slot.refuse(scalar_text(number), "it does not fit that type");
}

}  // namespace

std::string Slot::label() const {
  if (position == 0) return fmt::format("{}: the data for `{}`", kernel, parameter.name);
  return fmt::format("{}: argument {}{}", kernel, position,
                     parameter.name.empty() ? "" : fmt::format(" (`{}`)", parameter.name));
}

void Slot::refuse(std::string_view what, std::string_view advice) const {
  fail("{} is {}, but the kernel takes `{}`{}{}", label(), what, parameter.type, advice.empty() ? "" : "; ",
       advice);
}

std::string describe(const Argument& argument) {
  const Argument::Value& value = argument.value();
  if (std::holds_alternative<Array>(value)) return "an Array";
  if (const auto* number = std::get_if<Scalar>(&value)) return "the number " + scalar_text(*number);
  if (const auto* tuple = std::get_if<std::vector<Scalar>>(&value))
    return fmt::format("{} numbers", tuple->size());
  if (const auto* host = std::get_if<Argument::Host>(&value)) {
    return "host data of shape " + shape_text(host->data.shape());
  }
  if (const auto* record = std::get_if<Struct>(&value))
    return fmt::format("a Struct of {} bytes", record->bytes.size());
  if (std::holds_alternative<std::nullptr_t>(value)) return "a null pointer";
  if (std::holds_alternative<Texture>(value)) return "a Texture";
  if (std::holds_alternative<Surface>(value)) return "a surface";
  return std::holds_alternative<Sampler>(value) ? "a sampler" : "a Local";
}

std::string_view texture_advice(const Parameter& parameter) {
  switch (parameter.kind) {
    case Parameter::Kind::texture: return "pass a Texture";
    case Parameter::Kind::surface: return "pass a Texture's surface()";
    case Parameter::Kind::sampler: return "pass a Texture's sampler()";
    default: return {};
  }
}

void encode_value(const Slot& slot, const Argument& argument, std::byte* out) {
  const Argument::Value& value = argument.value();
  const std::optional<DType>& type = slot.parameter.dtype;
  if (const auto* number = std::get_if<Scalar>(&value); number != nullptr && type) {
    if (type->width() == 1) return encode_number(slot, *number, *type, out);
    if (const auto complex = as_complex(*type); complex && number->dtype().is_complex()) {
      return encode_number(slot, *number, *complex, out);
    }
  }
  if (const auto* record = std::get_if<Struct>(&value);
      record && std::ssize(record->bytes) == slot.parameter.size) {
    std::memcpy(out, record->bytes.data(), record->bytes.size());
    return;
  }
  if (!type) slot.refuse(describe(argument), fmt::format("pass a Struct of {} bytes", slot.parameter.size));

  const DType component = type->component();
  if (const auto* tuple = std::get_if<std::vector<Scalar>>(&value);
      tuple && std::ssize(*tuple) == type->width()) {
    for (int index = 0; index < type->width(); ++index) {
      encode_number(slot, (*tuple)[index], component, out + index * component.size());
    }
    return;
  }
  if (const auto* host = std::get_if<Argument::Host>(&value)) {
    const HostView& data = host->data;
    if (data.size() * data.dtype().width() == type->width() && (type->width() > 1 || data.shape().empty())) {
      return convert(data.data(), data.dtype(), out, component, type->width(), {.operation = slot.label()});
    }
  }
  slot.refuse(describe(argument), type->width() > 1 ? fmt::format("pass a tuple of {} numbers", type->width())
                                  : std::holds_alternative<Array>(value) ? "pass a number, such as its item()"
                                                                         : "pass a number");
}

void write_back_changes(const HostArray& written, const HostView& original, const std::string& label) {
  const DType kernels_type = written.dtype(), callers_type = original.dtype().component();
  const std::int64_t count = written.size(), kernels_size = kernels_type.size(),
                     callers_size = callers_type.size();
  std::vector<std::byte> sent(count * kernels_size), fitting(count * callers_size);
  convert(original.data(), callers_type, sent.data(), kernels_type, count, {.operation = label});
  convert(written.data(), kernels_type, fitting.data(), callers_type, count,
          {.operation = label + ", written back"});

  const auto* const received = static_cast<const std::byte*>(written.data());
  auto* const callers = static_cast<std::byte*>(const_cast<void*>(original.data()));
  for (std::int64_t index = 0; index < count; ++index) {
    if (std::memcmp(&sent[index * kernels_size], received + index * kernels_size, kernels_size) != 0)
      std::memcpy(callers + index * callers_size, &fitting[index * callers_size], callers_size);
  }
}

DType host_type_for(const Parameter& parameter, DType own) {
  if (!parameter.dtype) return own;
  return own.is_complex() ? as_complex(*parameter.dtype).value_or(*parameter.dtype) : *parameter.dtype;
}

}  // namespace kernlink
