#pragma once

#include <string>
#include <string_view>

namespace kernlink {

/// The source of a kernel file of `src/`, after `definitions`, which give its parameters.
///
/// A line `#include "PATH"` in the file stands for that file of `src/`, or for nothing if that file starts
/// with `#pragma once` and has been included before.
///
/// A file declares its parameters in a comment, and compiling the source fails, with the parameter's name, if
/// one of them is not defined at that point. A name in capitals is a macro, and any other name is a type. Two
/// spaces or more part it from its meaning. A name with arguments, as in `COMBINE(a, b)`, may be a macro or
/// a function, so it is checked only by its calls.
///
///     // Parameters:
///     //   Value  The type of an element.
///     //   ITEMS  How many elements a lane takes. A meaning that is too long for its line
///     //          goes on in the next.
///     // Parameters if GROUP > 1:
///     //   PITCH  The elements from one row of shared memory to the next.
std::string kernel_file_source(std::string_view file, std::string_view definitions);

}  // namespace kernlink
