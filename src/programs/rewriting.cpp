#include "programs/rewriting.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cpu/needs.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "programs/declarators.hpp"

namespace kernlink::programs {
namespace {

class Rewriter {
 public:
  Rewriter(std::string_view source, const RewriteOptions& options)
      : source_(source), words_(source), options_(options) {}

  Rewritten run() {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      follow_scopes(at);
      at = rewrite(at);
    }
    std::ranges::stable_sort(edits_, {}, &Edit::start);
    const char* done = source_.data();
    for (const auto& [start, end, text] : edits_) {
      if (start < done) continue;
      result_.text.append(done, start).append(text);
      done = end;
    }
    result_.text.append(done, source_.end());
    if (is_host()) result_.text += "\nstatic const int __kl_complete = kernlink_complete_file(&__kl_file);\n";
    result_.users_files = words_.users_files();
    return std::move(result_);
  }

 private:
  struct Edit {
    const char *start, *end;
    std::string text;
  };
  struct Namespace {
    std::size_t end;
    std::string name;
  };

  bool is_host() const { return options_.pass == Pass::host; }
  std::string_view text_of(std::size_t first, std::size_t last) const {
    return {words_[first].begin(), words_[last].end()};
  }
  void insert_before(std::size_t at, std::string text) {
    edits_.push_back({words_[at].begin(), words_[at].begin(), std::move(text)});
  }
  void insert_after(std::size_t at, std::string text) {
    edits_.push_back({words_[at].end(), words_[at].end(), std::move(text)});
  }
  void replace(std::size_t first, std::size_t last, std::string text) {
    edits_.push_back({words_[first].begin(), words_[last].end(), std::move(text)});
  }
  bool has(std::size_t first, std::size_t end, std::string_view list) const {
    for (; first < end; first = words_.after(first)) {
      if (among(words_[first], list)) return true;
    }
    return false;
  }

  void follow_scopes(std::size_t at) {
    const std::string_view word = words_[at];
    if (word == "{" && at >= block_end_) {
      const bool is_linkage = words_[at - 2] == "extern" && words_[at - 1].starts_with('"');
      if (is_linkage || has(statement_, at, "namespace")) {
        namespaces_.push_back({words_.partner(at), is_linkage ? "" : words_.line(statement_, at)});
      } else {
        block_end_ = words_.partner(at);
      }
    }
    if (!namespaces_.empty() && at == namespaces_.back().end) namespaces_.pop_back();
    if (word.size() == 1 && among(word, "{ } ;")) statement_ = at + 1;
  }

  /// Gives the last token that it has dealt with.
  std::size_t rewrite(std::size_t at) {
    const std::string_view word = words_[at];
    if (word == "<" && words_.spells(at, "<<<") && words_[at - 1] != "operator") return rewrite_launch(at);
    if (word == "void" && words_[at + 1] == "*") rewrite_cast(at);
    if (!words_.is_system(at) && among(word, cpu::lockstep_words)) result_.may_need_lockstep = true;
    if (among(word, "texture surface") && words_[at + 1] == "<") rewrite_reference(at);
    if (word == "clock" && !is_host()) rewrite_clock(at);
    // The device's copy has another name. With this, its lambdas' names are mangled as the host's are.
    if (word == "main" && !is_host() && at >= block_end_ && words_[at + 1] == "(" &&
        !has(statement_, at, "extern :"))
      insert_before(statement_, "extern \"C\" ");
    if (!word.starts_with("__")) return at;

    if (word == "__KL_PRELUDE") replace(at, at, prelude());
    if (word == "__global__") return rewrite_kernel(at);
    if (word == "__shared__") rewrite_shared(at);
    if (among(word, "__device__ __constant__ __managed__")) {
      result_.has_device_code = result_.has_device_code || !words_.is_system(at);
      rewrite_variables(at);
    }
    return at;
  }

  std::string prelude() const {
    const std::string label = fmt::format("{}{}", import_prefix, options_.id);
    return std::string(options_.may_call_indirectly ? "#define __KL_INDIRECT\n" : "") +
           "#include \"language/prelude.cuh\"\n" +
           (is_host()
                ? fmt::format(
                      "extern const char __kl_data[] __asm__(\".Lkl_data\") "
                      "__attribute__((visibility(\"hidden\"))); static ::__kl::File __kl_file{{__kl_data}}; "
                      "static const int __kl_added = kernlink_add_file(&__kl_file, \"{}\");",
                      label)
                : fmt::format("extern ::__kl::File __kl_file __asm__(\"{}\") __attribute__((weak));", label));
  }

  /// The first token of the expression that ends before `end`.
  std::size_t start_of_callee(std::size_t end) const {
    for (std::size_t at = end - 1; at < words_.size(); --at) {
      if (words_[at] == ">") {
        const std::size_t closing = at;
        while (at > statement_ && !(words_[at] == "<" && words_.after(at) == closing + 1)) --at;
        if (at <= statement_) break;
      } else if (among(words_[at], ") ]")) {
        if (words_.partner(at) == words_.size()) break;
        const bool is_call = words_[at] == "]" || (is_identifier(words_[words_.partner(at) - 1]) &&
                                                   !among(words_[words_.partner(at) - 1], "else do return"));
        at = words_.partner(at);
        if (!is_call) return at;
      } else {
        if (words_[at - 1] == "template") --at;
        if (words_[at - 1] == ".") {
          --at;
        } else if (words_.spells(at - 2, "::") || words_.spells(at - 2, "->")) {
          at -= 2;
          const bool is_global = words_[at] == ":" && words_[at - 1] != ">" &&
                                 (!is_identifier(words_[at - 1]) || among(words_[at - 1], "else do return"));
          if (is_global) return at;
        } else {
          return at;
        }
      }
    }
    fail<CompileError>("{}: error: `<<<` must follow a kernel", words_.place(end));
  }

  std::size_t rewrite_launch(std::size_t opening) {
    std::size_t closing = opening + 3;
    while (closing < words_.size() && words_[closing] != ";" && !words_.spells(closing, ">>>("))
      closing = among(words_[closing], "( [ {") ? words_.after(closing) : closing + 1;
    if (!words_.spells(closing, ">>>(") || words_.partner(closing + 3) == words_.size())
      fail<CompileError>("{}: error: a launch is written `kernel<<<grid, block>>>(arguments)`",
                         words_.place(opening));
    insert_before(start_of_callee(opening),
                  fmt::format("(::__kl::configure({}), ", words_.line(opening + 3, closing)));
    replace(opening, closing + 2, empty_lines(text_of(opening, closing + 2)));
    insert_after(words_.partner(closing + 3), ")");
    return closing + 2;
  }

  /// A kernel that is cast to `void*` loses its parameters' types, so they are noted first.
  void rewrite_cast(std::size_t at) {
    if (!words_.spells(at + 2, ")") && !words_.spells(at + 2, ">(")) return;
    std::size_t first = at + 3, name = first;
    while (among(words_[name], "( &")) ++name;
    while (words_.spells(name + 1, "::")) name += 3;
    const std::string_view call = words_[at - (words_[at - 1] == "const" ? 4 : 3)];
    const bool takes_kernel = call.starts_with("cudaLaunch") || call.starts_with("cudaFunc");
    if (!kernels_.contains(words_[name]) && !(takes_kernel && is_identifier(words_[name]))) return;
    std::size_t end = words_[first] == "(" ? first : name + 1;
    while (among(words_[end], "( < [")) end = words_.after(end);
    insert_before(first, " ::__kl::known(");
    insert_after(end - 1, ")");
  }

  /// A kernel's `clock()` counts at the device's rate, and the C library's a thousand times as slowly.
  void rewrite_clock(std::size_t at) {
    const bool is_declared = is_identifier(words_[at - 1]) && words_[at - 1] != "return";
    if (!words_.is_system(at) && words_.spells(at + 1, "()") && !is_declared &&
        !among(words_[at - 1], ". :") && !words_.spells(at - 2, "->"))
      replace(at, at, "clock64");
  }

  void rewrite_shared(std::size_t at) {
    // `alignas` may follow an attribute, which `__shared__` is to CUDA, but not the host's storage class.
    if (const std::size_t last = words_.partner(at + 2);
        words_[at + 1] == "alignas" && last < words_.size()) {
      insert_before(statement_, words_.line(at + 1, last + 1) + " ");
      replace(at + 1, last, empty_lines(text_of(at + 1, last)));
    }
    // Only the device has the memory that `extern __shared__` arrays name, so the host's own is a stand-in.
    if (!is_host() || (words_[at - 1] != "extern" && !has(statement_, at + 3, "extern"))) return;
    const std::vector<Declarator> all = declarators_of(words_, at);
    for (const Declarator& each : all) insert_before(each.end, " __asm__(\"kernlink_tls_no_shared_memory\")");
  }

  std::size_t rewrite_kernel(std::size_t at) {
    result_.has_device_code = true;
    std::size_t opening = at, name = at;
    for (; opening < words_.size() && !among(words_[opening], "; {"); opening = words_.after(opening)) {
      if (words_[opening] == "(" && !is_attribute(words_[opening - 1])) break;
      if (is_identifier(words_[opening])) name = opening;
    }
    kernels_.insert(words_[name]);
    std::size_t body = opening;
    while (body < words_.size() && !among(words_[body], "; { ,")) body = words_.after(body);
    if (words_[opening] != "(" || words_[body] != "{" || words_.partner(body) == words_.size()) return at;

    std::vector<std::string> declarations, names, arguments{"__kl_record"}, types;
    for (const Declarator& each : parameters_of(words_, opening)) {
      declarations.push_back(words_.line(each.first, each.end));
      names.push_back(each.has_name ? std::string(words_[each.name]) : fmt::format("__kl_{}", names.size()));
      if (!each.has_name) insert_before(each.name, fmt::format(" {} ", names.back()));
      arguments.push_back(names.back() + (each.is_pack ? "..." : ""));
      types.push_back(fmt::format("decltype({}){}", names.back(), each.is_pack ? "..." : ""));
    }
    const std::string launch = fmt::format(
        "struct __kl_kernel {{}}; static ::__kl::Kernel __kl_record{{&__kl_file, &typeid(struct "
        "__kl_kernel), "
        "\"{}\", \"{}\", int({})}}; ::__kl::launch({}); ",
        words_[name], join(names, " "), launch_bound(body), join(arguments, ", "));
    const std::size_t end = words_.partner(body);
    if (is_host()) {
      const std::string adding = fmt::format(
          "struct __kl_adder {{ static int __add() {{ return ::__kl::add_function(__kl_record, (void "
          "(*)({}))0); }} }}; "
          "(void)&::__kl::at_load<__kl_adder>; ",
          join(types, ", "));
      replace(body, end,
              fmt::format("{{ {}{}}}{}", launch, options_.is_module ? adding : "",
                          empty_lines(text_of(body, end))));
      statement_ = end + 1;
      return end;
    }
    // gdb finds the variables of a local class's member only if the function around it has code.
    if (options_.is_for_debugger) replace(at, at, "__attribute__((used, retain))");
    // `__func__` and a debugger show the member's name, but it must hide no function that the body calls.
    std::string_view member = words_[name];
    for (std::size_t each = body; each < end; ++each) {
      if (words_[each] == member) member = "__kl_run";
    }
    insert_before(
        body, fmt::format("{{ struct __kl_body {{ static void {}({}) ", member, join(declarations, ", ")));
    insert_after(end, fmt::format(" static constexpr auto __kl_address() {{ return &{0}; }} }}; "
                                  "__attribute__((used)) static const ::__kl_cpu::__Entry __kl_kernel = "
                                  "::__kl_cpu::__entry_of<__kl_body>(&__kl_body::{0}); {1}}}",
                                  member, launch));
    return body - 1;
  }

  std::string launch_bound(std::size_t body) const {
    for (std::size_t at = statement_; at < body; ++at) {
      if (words_[at] == "__launch_bounds__")
        return "::__kl_cpu::__first" + words_.line(at + 1, words_.after(at + 1));
    }
    return "0";
  }

  /// Texture references are variables of the device's with no qualifier. CUDA 12 gave up their names.
  void rewrite_reference(std::size_t at) {
    if (words_.is_system(at)) return;
    const bool starts_statement = at == statement_ || among(words_[at - 1], "static extern typedef");
    has_references_ = has_references_ || (starts_statement && at >= block_end_);
    if (!has_references_ || among(words_[at - 1], ". > :")) return;
    rewrite_variables(at);
    insert_before(at, "::__kl::");
  }

  void rewrite_variables(std::size_t qualifier) {
    if (qualifier < std::max(block_end_, declared_)) return;
    // It may belong to a lambda, or to a parameter.
    for (std::size_t at = statement_; at != qualifier; at = words_.after(at)) {
      if (at > qualifier || words_[at] == "=") return;
    }
    const std::vector<Declarator> all = declarators_of(words_, statement_);
    const std::size_t first = statement_, head_end = all[0].end;
    if (all[0].is_function || !all[0].has_name || has(first, head_end, "typedef using __shared__ constexpr"))
      return;
    // Each kernel may as well have its own copy of a constant.
    if (all[0].has_initializer && has(first, head_end, "const") && !has(first, head_end, "* (")) return;
    if (has(first, head_end, "template"))
      fail<CompileError>("{}: error: the cpu device has no templates of device variables",
                         words_.place(qualifier));
    for (declared_ = all.back().end; declared_ < words_.size() && words_[declared_] != ";";)
      declared_ = words_.after(declared_);
    if (declared_ == words_.size()) return;

    std::string scope;
    for (const Namespace& each : namespaces_) scope += each.name;
    bool is_own = !options_.is_relocatable && !has(first, head_end, "static inline");
    for (const Declarator& each : all) {
      if (!each.has_name || each.is_function) continue;
      const std::string name(words_[each.name]);
      const std::string label =
          fmt::format("{}{}", import_prefix, digest(fmt::format("{}{} {}", options_.id, scope, name)));
      if (has(first, head_end, "extern")) externs_.insert(label);
      is_own = is_own && !externs_.contains(label);
      if (is_host()) {
        insert_after(
            declared_,
            fmt::format(" static const int __kl_added_{0} = ::__kl::add_variable(\"{1}\", \"{2}\", {2}, 0);",
                        each.name, label, name));
      } else {
        insert_before(each.name, "__kl_own_");
        insert_after(
            declared_,
            fmt::format(" extern {2} decltype(__kl_own_{0}) {0} __asm__(\"{1}\") __attribute__((weak));",
                        name, label, is_in_unnamed_namespace() ? "\"C\"" : ""));
      }
    }
    // As with nvcc, two files may each have a variable of one name.
    if (is_own) insert_before(first, "static ");
  }

  bool is_in_unnamed_namespace() const {
    return std::ranges::count(namespaces_, "namespace", &Namespace::name) > 0;
  }

  const std::string_view source_;
  const Words words_;
  const RewriteOptions& options_;
  Rewritten result_;
  std::vector<Edit> edits_;

  /// The first token of the statement at hand.
  std::size_t statement_ = 0;
  /// Where the outermost braces that are no namespace's end, and where the last device variables' statement
  /// does.
  std::size_t block_end_ = 0, declared_ = 0;
  std::vector<Namespace> namespaces_;
  std::set<std::string_view> kernels_;
  std::set<std::string> externs_;
  bool has_references_ = false;
};

}  // namespace

Rewritten rewritten(std::string_view preprocessed, const RewriteOptions& options) {
  return Rewriter(preprocessed, options).run();
}

}  // namespace kernlink::programs
