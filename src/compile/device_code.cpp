#include "compile/device_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

#include "compile/continuations.hpp"
#include "compile/host_code.hpp"
#include "compile/includes.hpp"
#include "compile/outline.hpp"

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

/// The `)` that closes the `(` at `at`, or else the end of the code before a directive.
std::size_t closing_of(const std::vector<Token>& tokens, std::size_t at) {
  for (int depth = 0; at < tokens.size() && !tokens[at].in_directive; ++at) {
    depth += int{tokens[at].text == "("} - int{tokens[at].text == ")"};
    if (depth == 0) break;
  }
  return at;
}

/// `alignas` may follow an attribute, which `__shared__` is to CUDA, but not a storage class, which it is on
/// the host.
void move_alignments(SourceFile& file) {
  const std::vector<Token>& tokens = file.tokens;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].text != "__shared__" || text_at(tokens, at + 1) != "alignas") continue;
    const std::size_t last = closing_of(tokens, at + 2);
    if (text_at(tokens, last) != ")") continue;
    const std::string_view before(tokens[at].text.data(), tokens[at + 1].text.data()),
        alignment(tokens[at + 1].text.data(), tokens[last].text.data() + 1);
    file.changes.emplace_back(std::string_view(before.begin(), alignment.end()),
                              fmt::format("{} {}", alignment, before));
  }
}

void mark_bounds(SourceFile& file, std::string_view kernel) {
  const std::vector<Token>& tokens = file.tokens;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].in_directive || tokens[at].text != "__launch_bounds__") continue;
    const std::size_t first = at + 1;
    at = closing_of(tokens, first);
    if (at == tokens.size() || tokens[at].text != ")") continue;
    std::string bounds(tokens[first].text.data(), tokens[at].text.data() + 1);
    // Bounds that a condition chooses, or that span lines, are not enforced.
    bool is_entry = false;
    while (++at < tokens.size() && !tokens[at].in_directive && !among(tokens[at].text, "{ ;"))
      is_entry = is_entry || (tokens[at].text == kernel && text_at(tokens, at + 1) == "(");
    if (is_entry && text_at(tokens, at) == "{" && bounds.find('\n') == bounds.npos)
      file.changes.emplace_back(tokens[at].text, fmt::format("{{__KL_BOUNDS{};", bounds));
  }
}

}  // namespace

std::string first_line_of(std::string_view file) {
  std::string directive = "#line 1 \"";
  for (const char c : file) {
    if (c == '"' || c == '\\') directive += '\\';
    directive += static_cast<unsigned char>(c) < ' ' ? '?' : c;
  }
  return directive + "\"\n";
}

void add_device_code(ProgramSource& source, const ProgramText& program, const HasHeader& has_header,
                     bool for_host) {
  CompileRequest& request = source.request;
  ProgramFiles all(program, has_header);
  HostCode host;
  host.words.resize(all.files.size());
  host.constants.resize(all.files.size());
  if (all.includes_any || hints_at_host_code(all.files[0].tokens)) {
    HostCodeRequest wanted{.inclusions = all.inclusions, .entry = request.entry};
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

  request.source += program.definitions;
  for (std::size_t index = 0; index < all.files.size(); ++index) {
    SourceFile& file = all.files[index];
    for (const std::string_view word : host.constants[index]) file.changes.emplace_back(word, "constexpr");
    if (for_host) {
      mark_bounds(file, bare_name(request.entry));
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
