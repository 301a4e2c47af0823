// NVRTC's calls, which build a module as `kernlink cc -ptx` does.
#include <fmt/core.h>

#include <cstring>
#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>

#include "kernlink/error.hpp"
#include "programs/driver.hpp"
#include "programs/runtime/handles.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
struct _nvrtcProgram {
  std::filesystem::path name;
  std::string source;
  kernlink::HeaderFiles headers;
  /// Each is its own lowered name.
  std::set<std::string, std::less<>> expressions;
  std::string log, image;
};

namespace {

using Programs = kernlink::runtime::Handles<_nvrtcProgram>;

/// `work` gives a result, and is not run unless `are_given`.
template <class Work>
nvrtcResult with_program(nvrtcProgram handle, bool are_given, const Work& work) try {
  _nvrtcProgram& program = Programs::at(handle);
  return are_given ? work(program) : NVRTC_ERROR_INVALID_INPUT;
} catch (const kernlink::runtime::Refusal&) {
  return NVRTC_ERROR_INVALID_PROGRAM;
}

nvrtcResult copied(nvrtcProgram handle, std::string _nvrtcProgram::* member, size_t* bytes, char* to) {
  return with_program(handle, bytes != nullptr || to != nullptr, [&](const _nvrtcProgram& program) {
    const std::string& text = program.*member;
    if (bytes != nullptr) *bytes = text.size() + 1;
    if (to != nullptr) std::memcpy(to, text.c_str(), text.size() + 1);
    return NVRTC_SUCCESS;
  });
}

kernlink::programs::Job job_for(const _nvrtcProgram& program, std::vector<std::string> options) {
  std::string source = program.source + "\n";
  for (int number = 0; const std::string& expression : program.expressions) {
    source += fmt::format(
        "#line 1 \"<name expression>\"\nstatic const int __kl_named{} = kernlink_add_name({}, "
        "::__kl::known({}));\n",
        number++, (std::ostringstream() << std::quoted(expression)).str(), expression);
  }
  kernlink::HeaderFiles files = program.headers;
  files.emplace(files.begin(), program.name.filename(), source);
  options.insert(options.end(), {"-I", (program.name.parent_path() / ".").string()});
  return kernlink::programs::job_for_module(options, std::move(files));
}

}  // namespace

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int count,
                               const char* const* headers, const char* const* names) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (source == nullptr || count < 0 || (count > 0 && (headers == nullptr || names == nullptr)))
    return NVRTC_ERROR_INVALID_INPUT;
  _nvrtcProgram made{name != nullptr ? name : "", source};
  if (!made.name.has_stem() || made.name.stem() == "." || made.name.stem() == "..")
    made.name = "default_program";
  for (int at = 0; at < count; ++at) {
    if (names[at] == nullptr || headers[at] == nullptr) return NVRTC_ERROR_INVALID_INPUT;
    made.headers.emplace_back(names[at], headers[at]);
  }
  *program = Programs::add(std::make_unique<_nvrtcProgram>(std::move(made)));
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return with_program(program != nullptr ? *program : nullptr, true, [&](const _nvrtcProgram&) {
    Programs::erase(std::exchange(*program, nullptr));
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram handle, const char* expression) {
  return with_program(handle, expression != nullptr, [&](_nvrtcProgram& program) {
    if (!program.image.empty()) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
    program.expressions.emplace(expression);
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int count, const char* const* options) {
  return with_program(handle, count == 0 || (count > 0 && options != nullptr), [&](_nvrtcProgram& program) {
    try {
      auto [messages, image, ignored] =
          kernlink::programs::built(job_for(program, {options, options + count}));
      program.log = std::move(messages), program.image = std::move(image);
      return NVRTC_SUCCESS;
    } catch (const kernlink::ArgumentError& error) {
      program.log = error.what();
      return NVRTC_ERROR_INVALID_OPTION;
    } catch (const std::exception& error) {
      program.log = error.what();
      return NVRTC_ERROR_COMPILATION;
    }
  });
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram handle, const char* expression, const char** name) {
  return with_program(handle, expression != nullptr && name != nullptr, [&](const _nvrtcProgram& program) {
    if (program.image.empty()) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
    const auto found = program.expressions.find(expression);
    if (found == program.expressions.end()) return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
    *name = found->c_str();
    return NVRTC_SUCCESS;
  });
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes) {
  return copied(program, &_nvrtcProgram::log, bytes, nullptr);
}
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return copied(program, &_nvrtcProgram::log, nullptr, log);
}
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* bytes) {
  return copied(program, &_nvrtcProgram::image, bytes, nullptr);
}
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* image) {
  return copied(program, &_nvrtcProgram::image, nullptr, image);
}
