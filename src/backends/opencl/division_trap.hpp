#pragma once

#include <csignal>

namespace kernlink::opencl {

/// PoCL installs a SIGFPE handler that steps over any integer division by zero. Kernels need that, but it
/// would also hide the host program's own. If a handler appears while this object lives, it is confined to
/// PoCL's kernels.
class DivisionTrap {
 public:
  DivisionTrap();
  DivisionTrap(const DivisionTrap&) = delete;
  DivisionTrap& operator=(const DivisionTrap&) = delete;
  ~DivisionTrap();

 private:
  struct sigaction before_{};
};

}  // namespace kernlink::opencl
