#pragma once

#include "kernlink/detail/programs.hpp"
#include "programs/command_line.hpp"

namespace kernlink::programs {

/// Does the job. Throws CompileError with the compilers' messages.
detail::BuiltProgram built(Job job);

}  // namespace kernlink::programs
