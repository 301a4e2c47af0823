#include "compile/device_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "compile/continuations.hpp"
#include "compile/host_code.hpp"
#include "compile/includes.hpp"
#include "compile/launch_bounds.hpp"
#include "compile/outline.hpp"
#include "device/stand_ins.hpp"

namespace kernlink {
namespace {

/// Headers of the C and C++ libraries and of POSIX, whose absence is no news.
bool is_system_header(std::string_view name) {
  return name.find_first_of("./") == name.npos || name.starts_with("sys/") ||
         among(name,
               "time.h unistd.h errno.h ctype.h fcntl.h getopt.h pthread.h signal.h stdarg.h strings.h "
               "malloc.h omp.h");
}

bool is_device_library(std::string_view name) {
  return std::ranges::any_of(
      std::array{"thrust/", "cub/", "cuda/", "cooperative_groups/", "mma.h", "curand_kernel.h", "cuda_bf16.h",
                 "cuda_fp8.h", "cuda_pipeline", "cuda_awbarrier"},
      [&](const char* start) { return name.starts_with(start); });
}

struct SourceFile {
  std::string name;
  std::filesystem::path folder;
  std::string text;
  std::vector<Token> tokens = tokenize(text);
  /// Parts of `text`, and what takes their place.
  std::vector<std::pair<std::string_view, std::string>> changes = {};

  std::string rewritten(std::span<const std::string_view> blanked) {
    std::string result = text;
    for (const std::string_view word : blanked) {
      const auto start = result.begin() + (word.data() - text.data());
      std::replace_if(start, start + std::ssize(word), [](char c) { return c != '\n'; }, ' ');
    }
    std::ranges::sort(changes, {}, [](const auto& change) { return change.first.data(); });
    std::string changed = first_line_of(name);
    std::size_t done = 0;
    for (const auto& [part, replacement] : changes) {
      const auto start = static_cast<std::size_t>(part.data() - text.data());
      // A kernel that is blanked has no bounds to mark.
      if (start < done || result.compare(start, part.size(), part) != 0) continue;
      changed.append(result, done, start - done).append(replacement);
      done = start + part.size();
    }
    return changed.append(result, done) + "\n";
  }
};

bool uses_what_cpu_lacks(const SourceFile& file) {
  return !feature_that_cpu_lacks(file.text).empty() &&
         std::ranges::any_of(file.tokens, [](const Token& token) {
           return is_identifier(token.text) && !feature_that_cpu_lacks(token.text).empty();
         });
}

class ProgramFiles {
 public:
  ProgramFiles(const ProgramText& program, const HasHeader& has_header)
      : program_(program), has_header_(has_header) {
    files.emplace_back(program.name, "", program.text);
    for (std::size_t index = 0; index < files.size(); ++index) {
      for (const IncludeDirective& directive : include_directives(files[index].tokens))
        resolve(index, directive);
    }
  }

  static std::string alias_of(std::size_t index) { return fmt::format("__kl_header_{}.h", index); }

  /// Adds one file with its changes: the first to the source of `request`, and any other to its headers.
  void add_to(CompileRequest& request, std::size_t index, std::span<const std::string_view> blanked) {
    std::string text = files[index].rewritten(blanked);
    if (index == 0) request.source += text;
    if (index > 0) request.headers.emplace_back(alias_of(index), std::move(text));
  }

  /// Says what becomes of each header that is neither the user's nor the device's.
  void leave_out_missing(bool has_host_code) {
    for (const auto& [file, directive] : missing) {
      const std::string_view name = directive.name;
      // With no host code to need it, this one is the compiler's to report.
      if (directive.quoted() && !has_host_code && !is_device_library(name) && !is_system_header(name))
        continue;
      file->changes.emplace_back(
          directive.text,
          is_system_header(name) ? ""
          : is_device_library(name)
              ? fmt::format("warning {} is left out, since it is not installed or this device cannot run it",
                            name)
              : fmt::format("warning {} is left out, since it is not found or is for the host", name));
    }
  }

  struct Missing {
    SourceFile* file;
    IncludeDirective directive;
  };
  std::deque<SourceFile> files;
  std::vector<Inclusion> inclusions;
  std::vector<Missing> missing;
  bool includes_any = false;

 private:
  void resolve(std::size_t index, const IncludeDirective& directive) {
    namespace fs = std::filesystem;
    SourceFile& file = files[index];
    includes_any = true;
    const std::string_view name = directive.name;
    const bool quoted = directive.quoted();
    if (name.empty()) return;
    if (!quoted && has_header_(name)) return;
    std::vector<fs::path> places = program_.folders;
    if (quoted && !file.folder.empty()) places.insert(places.begin(), file.folder);
    for (const fs::path& place : places) {
      std::error_code ignored;
      const fs::path path = place / name;
      if (!fs::is_regular_file(path, ignored)) continue;
      const auto [found, is_new] = known_.try_emplace(fs::canonical(path, ignored), files.size());
      if (is_new) files.emplace_back(path.string(), path.parent_path(), read_header(path).text);
      file.changes.emplace_back(directive.operand, fmt::format("\"{}\"", alias_of(found->second)));
      inclusions.push_back({index, found->second, directive.text.data()});
      return;
    }
    if (!has_header_(name)) missing.push_back({&file, directive});
  }

  const ProgramText& program_;
  const HasHeader& has_header_;
  std::map<std::filesystem::path, std::size_t> known_;
};

/// `alignas` may follow an attribute, which `__shared__` is to CUDA, but not a storage class, which it is on
/// the host.
void move_alignments(SourceFile& file) {
  const std::vector<Token>& tokens = file.tokens;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].in_directive || tokens[at].text != "__shared__" || text_at(tokens, at + 1) != "alignas")
      continue;
    const std::size_t last = closing_of(tokens, at + 2);
    if (text_at(tokens, last) != ")") continue;
    const std::string_view before(tokens[at].text.data(), tokens[at + 1].text.data()),
        alignment(tokens[at + 1].text.data(), tokens[last].text.data() + 1);
    file.changes.emplace_back(std::string_view(before.begin(), alignment.end()),
                              fmt::format("{} {}", alignment, before));
  }
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return literal + '"';
}

/// Turns the bounds of `kernel` into `__KL_BOUNDS`. A macro may serve other kernels too, so the directives
/// that this returns do that on the lines where `kernel` uses one.
std::string mark_bounds(std::deque<SourceFile>& files, std::string_view definitions,
                        std::string_view kernel) {
  Macros macros;
  macros.add(tokenize(definitions));
  for (const SourceFile& file : files) macros.add(file.tokens);
  macros.settle();

  std::vector<std::string> places;
  for (SourceFile& file : files) {
    const LaunchBounds bounds = find_launch_bounds(file.tokens, macros, kernel);
    for (const std::string_view word : bounds.direct) file.changes.emplace_back(word, "__KL_BOUNDS");
    for (const std::string_view use : bounds.through_macros) {
      const auto first = std::count(file.text.c_str(), use.data(), '\n') + 1;
      places.push_back(fmt::format("__KL_IS_AT({}, {}, {})", string_literal(file.name), first,
                                   first + std::ranges::count(use, '\n')));
    }
  }
  if (places.empty()) return {};
  return fmt::format(
      "#undef __launch_bounds__\n#define __launch_bounds__(...) __KL_BOUNDS_IF({}, __VA_ARGS__)\n",
      join(places, " || "));
}

}  // namespace

std::string first_line_of(std::string_view file) { return fmt::format("#line 1 {}\n", string_literal(file)); }

void add_device_code(ProgramSource& source, const ProgramText& program, const HasHeader& has_header,
                     bool for_host) {
  CompileRequest& request = source.request;
  ProgramFiles all(program, has_header);
  HostCode host;
  host.words.resize(all.files.size());
  host.constants.resize(all.files.size());
  const bool lacks_feature = for_host && std::ranges::any_of(all.files, uses_what_cpu_lacks);
  if (lacks_feature || all.includes_any || hints_at_host_code(all.files[0].tokens)) {
    HostCodeRequest wanted{
        .inclusions = all.inclusions, .entry = request.entry, .lacks_library = lacks_feature};
    for (const SourceFile& file : all.files) wanted.files.push_back(&file.tokens);
    const std::vector<Token> definitions = tokenize(program.definitions);
    wanted.files.push_back(&definitions);
    for (const ProgramFiles::Missing& header : all.missing) {
      (is_device_library(header.directive.name) ? wanted.lacks_library : wanted.has_host_headers) = true;
      if (is_system_header(header.directive.name))
        source.notes.emplace("std",
                             "note: of the C++ library, device code has only <type_traits>, <limits>, and "
                             "std::min, max and clamp");
    }
    host = find_host_code(wanted);
    // nvcc includes this in every file.
    if (host.is_program || !all.missing.empty()) request.source += "#include <cuda_runtime.h>\n";
  }
  all.leave_out_missing(host.is_program || host.has_host_code);
  for (const std::string& name : host.namespaces) request.source += fmt::format("namespace {} {{}}\n", name);
  for (const std::string& name : host.named)
    source.notes.emplace(
        name,
        fmt::format("note: `{}` has no __device__, so it is host code, which a kernel cannot use", name));
  if (host.launches_from_device)
    source.notes.emplace("", "note: a kernel cannot launch another (dynamic parallelism)");

  if (for_host) request.source += mark_bounds(all.files, program.definitions, bare_name(request.entry));
  request.source += program.definitions;
  for (std::size_t index = 0; index < all.files.size(); ++index) {
    SourceFile& file = all.files[index];
    for (const std::string_view word : host.constants[index]) file.changes.emplace_back(word, "constexpr");
    if (for_host) {
      move_alignments(file);
      for (const std::size_t position : backslashes_before_blanks(file.text))
        file.changes.emplace_back(std::string_view(file.text).substr(position, 1), " ");
    }
    all.add_to(request, index, host.words[index]);
  }
}

void add_with_headers(CompileRequest& request, const ProgramText& program) {
  const HasHeader has_no_header = [](std::string_view /*name*/) { return false; };
  ProgramFiles all(program, has_no_header);
  request.source += program.definitions;
  for (std::size_t index = 0; index < all.files.size(); ++index) all.add_to(request, index, {});
}

}  // namespace kernlink
