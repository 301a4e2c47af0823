#include "operations.hpp"

namespace binding {
namespace {

template <class E>
bool set_error(const std::exception& error, const char* name, const char* module = "_errors") {
  if (dynamic_cast<const E*>(&error) == nullptr) return false;
  PyErr_SetObject(python(module, name).ptr(), text(error.what()).ptr());
  return true;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const kl::CheckError& error) {
    const kl::CheckError::Report& report = error.report();
    const auto fields = [](const std::optional<kl::CheckError::Place>& at) -> nb::object {
      if (!at) return nb::none();
      return nb::make_tuple(text(at->file), at->line, tuple_of(at->thread), tuple_of(at->block));
    };
    const nb::object raised = python("_errors", "check_error")(
        text(error.what()), report.kind, text(report.kernel), text(report.parameter), report.index,
        fields(report.place), fields(report.other));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  } catch (const kl::Error& error) {
    set_error<kl::AxisError>(error, "AxisError", "_numpy_errors") ||
        set_error<kl::IndexError>(error, "BadIndex") || set_error<kl::OverflowError>(error, "DoesNotFit") ||
        set_error<kl::linalg::LinAlgError>(error, "LinAlgError", "_numpy_errors") ||
        set_error<kl::ArgumentError>(error, "ArgumentError") ||
        set_error<kl::CompileError>(error, "CompileError") ||
        set_error<kl::OutOfMemory>(error, "OutOfMemory") ||
        set_error<kl::DeviceError>(error, "DeviceError") || set_error<kl::FileError>(error, "FileError") ||
        set_error<std::runtime_error>(error, "Error");
  }
}

/// Python runs signal handlers on its main thread alone.
void check_signals() {
  if (gettid() != getpid() || !nb::is_alive()) return;
  const nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void wait_unlocked(const std::function<void()>& work) {
  const PyThreadState* holder = nb::is_alive() ? _PyThreadState_UncheckedGet() : nullptr;
  if (holder != nullptr && holder == PyGILState_GetThisThreadState()) return unlocked(work);
  work();
}

/// A driver may crash if it is torn down while a daemon thread is calling it.
void finish_calls() {
  for (int waited = 0; Unlock::calls > 0 && waited < 2000; ++waited) usleep(1000);
}

}  // namespace

void set_python_error() {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::cast_error&) {
    PyErr_SetString(PyExc_TypeError, "an argument is of the wrong type");
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetObject(PyExc_RuntimeError, text(error.what()).ptr());
  }
}

}  // namespace binding

NB_MODULE(_core, module) {
  using namespace binding;
  module.doc() = "The compiled part of kernlink.";
  // Arrays that live until the interpreter ends are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  Py_AtExit(finish_calls);
  kl::set_interrupt_check(check_signals);
  kl::detail::set_waiter(wait_unlocked);

  bind_function_type(module);
  bind_types(module);
  bind_devices(module);
  bind_array(module);
  bind_creation(module);
  bind_functions(module);
  bind_ufuncs(module);
  bind_finance(module);
  bind_random(module);
  bind_sparse(module);
  bind_texture(module);
  bind_operations(module, "");
  module.def("_define_operations", [](const std::string& name) {
    bind_operations(nb::module_::import_(name.c_str()), name.substr(name.find('.') + 1) + '.');
  });
  bind_kernel(module);
  bind_sharing(module);
}
