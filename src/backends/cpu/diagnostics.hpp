#pragma once

#include <string>
#include <string_view>

// The compiler's messages, as a user should see them.
namespace kernlink::cpu {

/// The name under which the lines that follow a source, and name its entry, are compiled.
inline constexpr std::string_view entry_file = "<entry>";

/// `log` without the temporary `folder`, and without notes on the code that we put around the source.
std::string readable_log(std::string_view log, std::string_view folder);
/// The first error's text if it lies in `entry_file`, which means that the source itself is sound. Else
/// empty.
std::string entry_error(std::string_view log);
/// The first symbol that the linker's `log` calls undefined, or nothing.
std::string undefined_symbol(std::string_view log);

/// A last line for a log whose errors come from something that only a GPU has, or nothing.
std::string note_on_unsupported(std::string_view log);

}  // namespace kernlink::cpu
