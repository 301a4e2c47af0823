#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <atomic>
#include <kernlink/kernlink.hpp>

namespace nb = nanobind;
namespace kl = kernlink;

// What every part of the module uses. An argument arrives as any object and is converted by these functions,
// whose errors name the cause; its class here gives only its name in the stubs.
namespace binding {

using namespace nb::literals;

inline bool is_anything(PyObject* /*object*/) { return true; }

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNLINK_PARAMETER(Name)                                            \
  class Name : public nb::object {                                          \
    NB_OBJECT_DEFAULT(Name, object, "kernlink._typing." #Name, is_anything) \
  }
#define KERNLINK_RECORD(Name)                                                \
  class Name : public nb::object {                                           \
    NB_OBJECT_DEFAULT(Name, object, "kernlink._records." #Name, is_anything) \
  }
// NOLINTEND(bugprone-macro-parentheses)
KERNLINK_PARAMETER(Argument);
KERNLINK_PARAMETER(Data);
KERNLINK_PARAMETER(DeviceLike);
KERNLINK_PARAMETER(HostArray);
KERNLINK_PARAMETER(Integers);
KERNLINK_PARAMETER(Key);
KERNLINK_PARAMETER(Number);
KERNLINK_PARAMETER(Precision);
KERNLINK_PARAMETER(TypeLike);
KERNLINK_RECORD(ArrayInfo);
KERNLINK_RECORD(DeviceInfo);
KERNLINK_RECORD(ImageProperties);
KERNLINK_RECORD(KernelInfo);
KERNLINK_RECORD(KernelStats);
KERNLINK_RECORD(MemoryStats);

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw kl::ArgumentError(fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// Releases the interpreter's lock while it lives.
class Unlock {
 public:
  Unlock() : state_((++calls, PyEval_SaveThread())) {}
  Unlock(const Unlock&) = delete;
  Unlock& operator=(const Unlock&) = delete;
  ~Unlock() {
    --calls;
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      // At exit, Python before 3.14 ends a daemon thread by unwinding it, which would abort the process.
      while (true) pause();
    }
  }

  /// How many live, on all threads.
  static inline std::atomic<int> calls = 0;

 private:
  PyThreadState* state_;
};
using Unlocked = nb::call_guard<Unlock>;

/// Runs `work` without the interpreter's lock. Almost any call of the library may compile, transfer or wait.
/// Element-wise functions and assignments need none of this; see `kl::detail::set_waiter`.
template <class Work>
decltype(auto) unlocked(const Work& work) {
  const Unlock unlock;
  return work();
}

/// The library lets go of what it holds on any thread, and perhaps after the interpreter has ended.
template <class T>
std::shared_ptr<T> kept(T value) {
  return {new T(std::move(value)), [](T* held) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire lock;
            delete held;
          }};
}

/// `name` in the package's module `module`. Both must be literals.
nb::object python(const char* module, const char* name);
/// Raises the exception `name` of _errors.py.
[[noreturn]] void raise(const char* name, std::string_view message);
/// Makes the exception that is being handled Python's error.
void set_python_error();
/// For a slot of a type, which Python calls directly: the result of `work`, or else `failure` with an error
/// set.
template <class Result, class Work>
Result in_slot(Result failure, const Work& work) {
  try {
    return work();
  } catch (const std::exception&) {
    set_python_error();
    return failure;
  }
}
/// The start of its `repr`.
std::string shown(nb::handle value);
/// A `str` from bytes that may not be UTF-8.
nb::object text(std::string_view bytes);

std::int64_t integer_of(nb::handle value, std::string_view what);
/// One integer, or a sequence of them.
kl::Shape integers_of(nb::handle value, std::string_view what);
nb::typed<nb::tuple, int, nb::ellipsis> tuple_of(std::span<const std::int64_t> values);
/// Python's `slice`.
kl::Slice slice_of(nb::handle pick);
inline bool is_list_or_tuple(nb::handle value) {
  return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr());
}
/// How deeply lists may be nested, which is more than an array has axes.
inline constexpr int max_nesting = 40;
/// None unless it is exactly one of Python's own numbers, which have no width.
std::optional<kl::Scalar> python_number(nb::handle value);
struct TypedNumber {
  kl::Scalar value;
  kl::DType type;
};
/// None unless it is one of NumPy's scalars, of a type that arrays can have.
std::optional<TypedNumber> numpy_number(nb::handle value);
/// Also takes NumPy's scalars, and arrays of one element.
kl::Scalar number_of(nb::handle value, std::string_view operation);
nb::object from_number(const kl::Scalar& number);

kl::DType type_of(nb::handle request);
std::optional<kl::DType> type_of(const std::optional<TypeLike>& request);
kl::Device device_of(nb::handle request);
std::optional<kl::Device> device_of(const std::optional<DeviceLike>& request);
kl::Precision precision_of(const std::optional<Precision>& request);
const char* language_name(kl::Language language);

/// Between the library's image properties and the record of _records.py.
std::optional<kl::ImageProperties> image_of(nb::handle properties);
std::optional<ImageProperties> from_image(const std::optional<kl::ImageProperties>& image);

/// A method that a function of the package's Python source implements.
template <class Class>
void def_python(Class& type, const char* module, const char* function, const char* name,
                const char* signature, const char* doc) {
  const std::string line = fmt::format("def {}{}", name, signature);
  type.def(
      name,
      [=](nb::handle self, const nb::args& arguments, const nb::kwargs& options) {
        return python(module, function)(self, *arguments, **options);
      },
      nb::sig(line.c_str()), doc);
}

/// Null unless it is an Array.
const kl::Array* array_in(nb::handle value);

void bind_types(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_array(nb::module_& module);
void bind_operators(nb::class_<kl::Array>& array);
void bind_indexing(nb::class_<kl::Array>& array);
void bind_queues(nb::module_& module, nb::class_<kl::Array>& array);
void bind_creation(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_finance(nb::module_& module);
void bind_random(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_texture(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_sharing(nb::module_& module);

}  // namespace binding
