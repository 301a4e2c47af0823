#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/cpu/check/call_path.hpp"
#include "device/backend.hpp"

namespace kernlink::cpu {

/// From a checked kernel's instructions to the user's source.
class SourceMap {
 public:
  struct Line {
    std::string file;
    int number;

    friend bool operator==(const Line&, const Line&) = default;
  };

  SourceMap(const CompileRequest& request, std::string image);

  /// Where the call that returns to the offset `code` was written: in the kernel, and then in each function
  /// that was inlined on the way. Empty if that is not known.
  const std::vector<Line>& lines_of(std::uint64_t code) const;
  /// The same through the functions that were not inlined too.
  const std::vector<Line>& lines_of(const CallPath& path) const;
  /// Whether any line has the comment `// benign race`, and whether one of those of `code` has.
  bool accepts_races() const { return !accepting_.empty(); }
  bool accepts_races(std::uint64_t code) const;
  /// The array that is subscripted at a column, or nothing where a macro hides it.
  std::string array_at(std::string_view file, unsigned line, unsigned column) const;

 private:
  std::string_view text_of(const Line& line) const;
  std::vector<Line> look_up(std::uint64_t code) const;

  const std::string image_;
  /// Each file's text, by its name.
  std::map<std::string, std::string, std::less<>> files_;
  std::vector<Line> accepting_;
  mutable std::map<CallPath, std::vector<Line>> known_;
};

}  // namespace kernlink::cpu
