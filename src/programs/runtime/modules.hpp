#pragma once

#include "programs/runtime/api.hpp"

namespace kernlink::runtime {

// If the calling thread is loading a module, these tell it what it has.
void note_file_of_module(const __kl::File* file);
void note_variable_of_module(const char* name, const volatile void* address);

}  // namespace kernlink::runtime
