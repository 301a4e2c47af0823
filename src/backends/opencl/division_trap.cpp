#include "backends/opencl/division_trap.hpp"

#include <dlfcn.h>

#include <string_view>

namespace kernlink::opencl {
namespace {

struct sigaction programs_action;
struct sigaction pocls_action;

bool is_named(const char* name, std::string_view part) {
  return name != nullptr && std::string_view(name).find(part) != std::string_view::npos;
}

void dispatch(int signal, siginfo_t* info, void* context) {
  Dl_info place{};
  if (dladdr(info->si_addr, &place) != 0 && is_named(place.dli_sname, "_pocl_kernel_")) {
    pocls_action.sa_sigaction(signal, info, context);
  } else if (programs_action.sa_handler == SIG_DFL || programs_action.sa_handler == SIG_IGN) {
    sigaction(SIGFPE, &programs_action, nullptr);
    std::raise(SIGFPE);
  } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(signal, info, context);
  } else {
    programs_action.sa_handler(signal);
  }
}

}  // namespace

DivisionTrap::DivisionTrap() { sigaction(SIGFPE, nullptr, &before_); }

DivisionTrap::~DivisionTrap() {
  struct sigaction now{};
  sigaction(SIGFPE, nullptr, &now);
  Dl_info owner{};
  if (now.sa_sigaction == before_.sa_sigaction ||
      dladdr(reinterpret_cast<void*>(now.sa_sigaction), &owner) == 0 || !is_named(owner.dli_fname, "pocl")) {
    return;
  }
  if (before_.sa_sigaction != dispatch) programs_action = before_;
  pocls_action = now;
  now.sa_sigaction = dispatch;
  sigaction(SIGFPE, &now, nullptr);
}

}  // namespace kernlink::opencl
