#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/tokens.hpp"

// Tells the host code of a CUDA program from what its kernels need, by nvcc's rules. No device code goes for
// having an error in it, since no compiler is asked.
namespace kernlink {

/// An `#include` of one of the program's files by another. Both are positions in `HostCodeRequest::files`.
struct Inclusion {
  std::size_t by, file;
  /// Where the directive is in the text of `by`.
  const char* place;
};

struct HostCodeRequest {
  /// The tokens of each of the program's files.
  std::vector<const std::vector<Token>*> files;
  std::vector<Inclusion> inclusions;
  /// The kernel or variable that is wanted.
  std::string_view entry;
  /// Whether it includes a header that only nvcc and the host's compiler could.
  bool has_host_headers = false;
  /// Whether it uses a library or a built-in function that the device lacks. Only what `entry` needs then
  /// stays.
  bool lacks_library = false;
};

struct HostCode {
  /// For each file, the words to blank.
  std::vector<std::vector<std::string_view>> words;
  /// For each file, the `const` of each floating constant. Only nvcc folds one that is not `constexpr`.
  std::vector<std::vector<std::string_view>> constants;
  /// Whether the program has a `main`, a launch or a call of CUDA's runtime.
  bool is_program = false;
  /// Whether it defines any function for the host.
  bool has_host_code = false;
  /// Whether device code that stays launches a kernel.
  bool launches_from_device = false;
  /// The functions and variables that go, although what stays has their names.
  std::set<std::string> named;
  /// Those that `using namespace` names, and that only a header which is left out may have declared.
  std::set<std::string> namespaces;
};

HostCode find_host_code(const HostCodeRequest& request);

/// Whether there is a `main`, a launch, a call of CUDA's runtime or a `__host__`.
bool hints_at_host_code(const std::vector<Token>& tokens);

}  // namespace kernlink
