#include "compile/host_code.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>

#include "compile/declarations.hpp"

namespace kernlink {
namespace {

bool is_runtime_call(std::string_view word, std::string_view next) {
  return next == "(" && word.size() > 4 && word.starts_with("cuda") && word[4] >= 'A' && word[4] <= 'Z';
}

bool has_launch(std::span<const std::string_view> words) {
  return !std::ranges::search_n(words, 3, std::string_view("<")).empty();
}

bool has_word(const Declaration& it, std::string_view list) {
  return std::ranges::any_of(it.words, [&](std::string_view word) { return among(word, list); });
}

/// The `const` of `[static] const float name = ...;` with no call in it, or nothing.
std::string_view const_of_number(std::span<const std::string_view> words) {
  if (words.front() == "static") words = words.subspan(1);
  const auto calls = [](std::string_view name, std::string_view next) {
    return is_identifier(name) && next == "(";
  };
  const bool is_number =
      words.size() > 4 && words[0] == "const" && among(words[1], "float double") && words[3] == "=";
  return is_number && std::ranges::adjacent_find(words, calls) == words.end() ? words[0] : "";
}

/// Whether `place` is between brackets of `it`, or is where its initializer starts.
bool encloses(const Declaration& it, const char* place) {
  const std::less<const char*> before;
  if (it.words.empty() || before(place, it.words.front().data()) || before(it.words.back().data(), place))
    return false;
  int depth = 0;
  std::string_view last;
  for (const std::string_view word : it.words) {
    if (before(place, word.data())) break;
    depth += int{among(word, "( [ {")} - int{among(word, ") ] }")};
    last = word;
  }
  return depth > 0 || last == "=";
}

class Sifter {
 public:
  explicit Sifter(const HostCodeRequest& request) : request_(request), narrow_(request.lacks_library) {
    for (const auto* tokens : request.files) macros_.add(*tokens);
    macros_.settle();
    files_.reserve(request.files.size());
    for (const auto* tokens : request.files) files_.emplace_back(*tokens, macros_);
    each([&](const Declaration& it) { survey(it); });
    by_nvcc_ = by_nvcc_ || found_.is_program || request.has_host_headers;

    for (const Token& token : tokenize(request.entry)) need(token.text);
    for (const FileDeclarations& file : files_) {
      for (const std::string_view word : file.unread) need(word);
    }
    each([&](const Declaration& it) {
      if (is_host_only(it)) {
        found_.has_host_code = found_.has_host_code || it.has_body;
        return;
      }
      for (const std::string_view name : it.names) declarers_[name].push_back(&it);
      if (is_root(it)) keep(it);
    });
    while (!waiting_.empty()) {
      const std::string_view name = waiting_.back();
      waiting_.pop_back();
      for (const std::string_view word : macros_.words_of(name)) need(word);
      for (const Declaration* it : declarers_[name]) keep(*it);
    }
  }

  HostCode result() {
    for (const FileDeclarations& file : files_) {
      std::vector<std::string_view>& words = found_.words.emplace_back();
      std::vector<std::string_view>& constants = found_.constants.emplace_back();
      if (fragments_.contains(&file - files_.data())) continue;
      const auto drop = [&](const Declaration& it) {
        words.insert(words.end(), it.words.begin(), it.words.end());
        words.insert(words.end(), it.unread.begin(), it.unread.end());
        for (const std::string_view name : it.names) {
          if (needed_.contains(name) && declarers_[name].empty() && !on_device_.contains(name))
            found_.named.emplace(name);
        }
      };
      for (const Declaration& it : file.all) {
        if (!kept_.contains(&it)) {
          drop(it);
          continue;
        }
        for (const Declaration& method : it.methods) {
          if (is_host_method(method)) drop(method);
        }
        if (const std::string_view word = const_of_number(it.words); by_nvcc_ && !word.empty())
          constants.push_back(word);
        if (it.words.size() > 2 && it.words[0] == "using" && it.words[1] == "namespace")
          note_namespace(it.words);
      }
    }
    return std::move(found_);
  }

 private:
  using Kind = Declaration::Kind;
  /// How a name is marked for the device.
  enum Marked : unsigned { in_prototype = 1, in_definition = 2, outside_class = 4 };

  template <class Visit>
  void each(const Visit& visit) const {
    for (const FileDeclarations& file : files_) std::ranges::for_each(file.all, visit);
  }

  void survey(const Declaration& it) {
    for (const Declaration& method : it.methods) survey(method);
    if (it.kind != Kind::function || it.names.empty()) return;
    if ((it.traits & on_device) != 0) {
      on_device_[it.names.back()] |=
          (it.has_body ? in_definition : in_prototype) | (it.is_qualified ? outside_class : 0U);
      narrow_ = narrow_ || has_launch(it.words);
      return;
    }
    if (!it.has_body) host_prototypes_.insert(it.names.back());
    by_nvcc_ = by_nvcc_ || (it.traits & on_host) != 0;
    found_.is_program = found_.is_program || it.names.back() == "main" || has_launch(it.words) ||
                        std::ranges::adjacent_find(it.words, is_runtime_call) != it.words.end();
  }

  unsigned marks_of(const Declaration& it) const {
    const auto found = it.names.empty() ? on_device_.end() : on_device_.find(it.names.back());
    return found == on_device_.end() ? 0 : found->second;
  }

  /// In source that is written for NVRTC, what has no qualifier is device code too.
  bool is_host_only(const Declaration& it) const {
    if (it.kind == Kind::instance) return true;
    if (it.kind == Kind::common || (it.traits & (on_device | is_constant)) != 0 || !by_nvcc_) return false;
    if (it.words[0] == "static_assert") return has_word(it, "std sizeof");
    if (it.kind == Kind::nameless) return (it.traits & makes_type) == 0 && makes_functions(it);
    // A definition need not repeat its prototype's qualifier.
    return !it.has_body || (marks_of(it) & (in_prototype | in_definition)) != in_prototype ||
           host_prototypes_.contains(it.names.back());
  }

  /// Of a macro that stands alone. One that only closes a namespace or makes constants stays.
  bool makes_functions(const Declaration& it) const {
    const auto words = macros_.words_of(it.words[0]);
    return std::ranges::count(words, ")") > 0 && std::ranges::count(words, "{") > 0;
  }

  bool is_host_method(const Declaration& it) const {
    if (!by_nvcc_ || (it.traits & (on_device | is_constant)) != 0) return false;
    if (!it.has_body && (has_word(it, "default delete") || (marks_of(it) & outside_class) != 0)) return false;
    return !has_word(it, "virtual override") || has_word(it, "std");
  }

  bool is_root(const Declaration& it) const {
    const auto is_unspoken = [&](std::string_view name) { return name == "operator" || macros_.has(name); };
    if (it.kind == Kind::nameless || std::ranges::any_of(it.names, is_unspoken))
      return !it.is_qualified || !narrow_;
    return !narrow_ && (it.traits & (on_device | on_host)) == on_device;
  }

  void need(std::string_view word) {
    // Operators that are members go with their class.
    if (is_identifier(word) && word != "operator" && needed_.insert(word).second) waiting_.push_back(word);
  }

  void keep(const Declaration& it) {
    if (!kept_.insert(&it).second) return;
    const std::string_view* next = it.words.data();
    for (const Declaration& method : it.methods) {
      if (!is_host_method(method)) continue;
      for (; next < method.words.data(); ++next) need(*next);
      next = std::to_address(method.words.end());
    }
    for (; next < std::to_address(it.words.end()); ++next) need(*next);
    if (it.kind == Kind::function && has_launch(it.words)) found_.launches_from_device = true;
    for (const Inclusion& inclusion : request_.inclusions) {
      const auto drops_it = [&](const Declaration& method) {
        return encloses(method, inclusion.place) && is_host_method(method);
      };
      if (encloses(it, inclusion.place) && std::ranges::none_of(it.methods, drops_it))
        keep_fragment(inclusion.file);
    }
  }

  /// A file that is included inside a declaration holds statements, members or values, and stays whole.
  void keep_fragment(std::size_t file) {
    if (!fragments_.insert(file).second) return;
    for (const Token& token : *request_.files[file]) need(token.text);
    for (const Inclusion& inclusion : request_.inclusions) {
      if (inclusion.by == file) keep_fragment(inclusion.file);
    }
  }

  void note_namespace(std::span<const std::string_view> words) {
    std::string name;
    for (const std::string_view word : words.subspan(2)) {
      if (!is_identifier(word)) continue;
      const auto declares = [&](const FileDeclarations& file) {
        return std::ranges::count(file.namespaces, word) > 0;
      };
      if (name.empty() &&
          (std::ranges::any_of(files_, declares) || !declarers_[word].empty() || macros_.has(word)))
        return;
      name.append(name.empty() ? "" : "::").append(word);
    }
    if (!name.empty()) found_.namespaces.insert(name);
  }

  const HostCodeRequest& request_;
  Macros macros_;
  std::vector<FileDeclarations> files_;
  bool narrow_;
  bool by_nvcc_ = false;
  std::unordered_map<std::string_view, unsigned> on_device_;
  std::unordered_map<std::string_view, std::vector<const Declaration*>> declarers_;
  std::unordered_set<std::string_view> host_prototypes_, needed_;
  std::vector<std::string_view> waiting_;
  std::unordered_set<const Declaration*> kept_;
  std::unordered_set<std::size_t> fragments_;
  HostCode found_;
};

}  // namespace

HostCode find_host_code(const HostCodeRequest& request) { return Sifter(request).result(); }

bool hints_at_host_code(const std::vector<Token>& tokens) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text, next = text_at(tokens, at + 1);
    if (is_runtime_call(word, next) || (word == "main" && next == "(") || word == "__host__" ||
        (word == "<" && next == "<" && text_at(tokens, at + 2) == "<"))
      return true;
  }
  return false;
}

}  // namespace kernlink
