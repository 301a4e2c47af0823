#include "binding.hpp"

namespace binding {
namespace {

template <class E>
bool set_error(const std::exception& error, const char* name) {
  if (dynamic_cast<const E*>(&error) == nullptr) return false;
  PyErr_SetObject(python("_errors", name).ptr(), text(error.what()).ptr());
  return true;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const kl::Error& error) {
    set_error<kl::ArgumentError>(error, "ArgumentError") ||
        set_error<kl::CompileError>(error, "CompileError") ||
        set_error<kl::OutOfMemory>(error, "OutOfMemory") ||
        set_error<kl::DeviceError>(error, "DeviceError") || set_error<kl::FileError>(error, "FileError") ||
        set_error<kl::CheckError>(error, "CheckError") || set_error<std::runtime_error>(error, "Error");
  }
}

unsigned long main_thread = 0;

/// Python runs signal handlers on its main thread alone.
void check_signals() {
  if (PyThread_get_thread_ident() != main_thread || !nb::is_alive()) return;
  const nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  using namespace binding;
  module.doc() = "The compiled part of kernlink.";
  // Arrays that live until the interpreter ends are no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  kl::set_interrupt_check(check_signals);

  bind_types(module);
  bind_devices(module);
  bind_array(module);
  bind_creation(module);
  bind_functions(module);
  bind_kernel(module);
  bind_sharing(module);
}
