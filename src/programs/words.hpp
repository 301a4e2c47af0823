#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace kernlink::programs {

/// The tokens of preprocessed C++, less its directives. They point into the source.
class Words {
 public:
  explicit Words(std::string_view source);

  std::size_t size() const { return words_.size(); }
  /// Empty past either end.
  std::string_view operator[](std::size_t at) const { return at < size() ? words_[at] : std::string_view(); }
  /// Whether the tokens from `at` on are these punctuation marks, such as "::".
  bool spells(std::size_t at, std::string_view marks) const;
  /// Whether it comes from a header of the system's or of ours.
  bool is_system(std::size_t at) const { return at < size() && is_system_[at]; }
  /// The names of the files that are not the system's.
  const std::set<std::string>& users_files() const { return users_files_; }
  /// The tokens from `first` up to `end`, on one line.
  std::string line(std::size_t first, std::size_t end) const;
  /// "file:line".
  std::string place(std::size_t at) const;

  /// The bracket that pairs with the `(`, `[` or `{`, or the closing one, at `at`. It is `size()` for none.
  std::size_t partner(std::size_t at) const { return at < size() ? partners_[at] : size(); }
  /// The token after the one at `at`, or after the brackets or the template's arguments that open there.
  std::size_t after(std::size_t at) const;

 private:
  struct Marker {
    /// The first token after it, and where the line that it numbers starts.
    std::size_t word;
    const char* start;
    std::string file;
    int line;
  };
  void pair_brackets();

  std::vector<std::string_view> words_;
  std::vector<bool> is_system_;
  std::vector<std::size_t> partners_;
  std::vector<Marker> markers_;
  std::set<std::string> users_files_;
};

}  // namespace kernlink::programs
