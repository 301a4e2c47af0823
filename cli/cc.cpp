// `kernlink cc`, which takes nvcc's options and so does not use the other commands' parser.
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "commands.hpp"
#include "kernlink/detail/programs.hpp"

namespace cli {
namespace {

constexpr const char* cc_help = R"(Builds a CUDA program to run with no GPU, in nvcc's place.
Usage: kernlink cc [OPTIONS] FILE...

  -o FILE  -c  -dc  -rdc=true  -dlink  -shared  -lib  -ptx  -cubin  -fatbin  -run  -x cu|c++|c
  -I  -D  -U  -include  -std  -O  -l  -L  -Xcompiler  -Xlinker  -ccbin  -w  -v
  -E  -M  -MM  -MD  -MMD  -MF  -MT  -MP
  -g, -G            with -G, or -g and no -O, gdb sees all of a kernel's variables
  --toolkit FOLDER  write bin/nvcc, include and lib64 there, for Makefiles and CMake

Options that only tune for a GPU, such as -arch and --use_fast_math, are ignored.

Examples:
  kernlink cc saxpy.cu -o saxpy
  make NVCC='kernlink cc'
  KERNLINK_CHECK=1 ./saxpy      check each launch and copy, and report leaks
  KERNLINK_ACCESSES=1 ./saxpy   report uncoalesced accesses and bank conflicts
)";

/// What `nvcc -v` says of its toolkit, from which CMake learns how to link and where the headers are.
void describe_toolkit(const std::filesystem::path& folder) {
  const std::string libraries = fmt::format(R"("-L{}/lib64")", folder.string());
  fmt::print(stderr, "#$ TOP={0}\n#$ INCLUDES=\"-I{0}/include\"\n#$ LIBRARIES={1}\n", folder.string(),
             libraries);
  fmt::print(stderr, "#$ device code as for -arch compute_75\n#$ c++ {} -lcudart\n", libraries);
}

}  // namespace

int cc(const std::vector<std::string>& arguments, const std::filesystem::path& toolkit) {
  const auto has = [&](const char* option) { return std::ranges::count(arguments, option) > 0; };
  if (has("--help") || has("-h")) {
    fmt::print("{}", cc_help);
    return 0;
  }
  if (has("--version") || has("-V")) {
    // Build systems look for these words.
    fmt::print("kernlink cc {}, in place of nvcc: NVIDIA (R) Cuda compiler driver, release 13.0, V13.0.0\n",
               kl::version());
    return 0;
  }
  if (has("--toolkit")) {
    if (arguments.size() != 2 || arguments[0] != "--toolkit")
      wrong_usage("cc: --toolkit takes a folder, and nothing else");
    kl::detail::write_toolkit(arguments[1], std::filesystem::read_symlink("/proc/self/exe"));
    return 0;
  }
  if (has("-v") && toolkit.is_absolute()) describe_toolkit(toolkit);
  try {
    const auto [messages, output, program] = kl::detail::build_program(arguments);
    fmt::print(stderr, "{}", messages);
    fmt::print("{}", output);
    if (program.empty()) return 0;
    execl(program.c_str(), program.c_str(), nullptr);
    throw std::system_error(errno, std::generic_category(), "cannot run " + program.string());
  } catch (const kl::CompileError& error) {
    // Editors look for a file's name at the start of a line.
    fmt::print(stderr, "{}\n", error.what());
    return failure_status;
  }
}

}  // namespace cli
