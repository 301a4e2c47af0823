#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernlink/kernel.hpp"

namespace kernlink {
namespace {

[[noreturn]] void fail_null(std::size_t parameter) {
  fail("argument {} was a null pointer, so it has no result", parameter + 1);
}

}  // namespace

const Array& Result::array() const {
  if (is_null()) fail_null(parameter_);
  if (!is_array()) fail("argument {} was host data, so its result is too; use host()", parameter_ + 1);
  return std::get<Array>(value_);
}

const HostArray& Result::host() const& {
  if (is_null()) fail_null(parameter_);
  if (is_array()) fail("argument {} was an Array, so its result is too; use array()", parameter_ + 1);
  if (!std::holds_alternative<HostArray>(value_)) {
    fail("argument {} was written in place, so its result is in the vector or span that was passed",
         parameter_ + 1);
  }
  return std::get<HostArray>(value_);
}

HostArray& Result::host() & { return const_cast<HostArray&>(std::as_const(*this).host()); }

const std::string& Results::name(std::size_t position) const {
  return (*parameters_)[results_[find(position)].parameter_].name;
}

std::size_t Results::find(std::size_t position) const {
  if (position >= size())
    fail("there is no result {}: the kernel has {} buffers that are not const", position, size());
  return position;
}

std::size_t Results::find(std::string_view wanted) const {
  std::vector<std::string> names;
  for (std::size_t position = 0; position < size(); ++position) {
    if (name(position) == wanted) return position;
    names.push_back(name(position));
  }
  fail("there is no result `{}`; the kernel's buffers that are not const are: {}", wanted, join(names, ", "));
}

}  // namespace kernlink
