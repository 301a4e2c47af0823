#include "sheet.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <system_error>

#include "literals.hpp"

namespace cli {
namespace {

using kl::detail::CsvFile;
using kl::detail::CsvRow;
using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void refuse_with_errno(std::string_view context = {}) {
  throw kl::FileError(fmt::format("{}{}", context, std::generic_category().message(errno)));
}

/// A pipe has no size and cannot be read twice. So it is copied to a file with no name, until it ends or
/// passes the limit.
OpenFile regular_file_of(const std::string& path) {
  OpenFile file(path == "-" ? stdin : std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) refuse_with_errno();
  if (S_ISREG(status.st_mode)) return file;

  constexpr std::string_view no_copy = "it is a pipe, and its copy in TMPDIR or /tmp failed: ";
  std::error_code absent;
  std::string name = std::filesystem::temp_directory_path(absent) / "kernlink-XXXXXX";
  if (absent) throw kl::FileError(fmt::format("{}{}", no_copy, absent.message()));
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) refuse_with_errno(no_copy);
  unlink(name.c_str());
  OpenFile copy(fdopen(descriptor, "w+b"), std::fclose);
  if (!copy) refuse_with_errno(no_copy);
  std::vector<char> block(1 << 16);
  while (std::feof(file.get()) == 0 && ftello(copy.get()) <= CsvFile::max_bytes) {
    const std::size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get()) != 0) refuse_with_errno();
    if (std::fwrite(block.data(), 1, count, copy.get()) != count) refuse_with_errno(no_copy);
  }
  if (fseeko(copy.get(), 0, SEEK_SET) != 0) refuse_with_errno(no_copy);
  return copy;
}

bool looks_like_an_option(const CsvRow& row) {
  const auto is_type = [](std::string_view cell) {
    const std::string word = in_lower_case(cell);
    return word == "call" || word == "put" || word == "c" || word == "p";
  };
  return std::ranges::any_of(row.cells, is_type) &&
         std::ranges::count_if(row.cells, kl::detail::NumberStyle::is_number) >= 3;
}

}  // namespace

Sheet::Sheet(const std::string& path, const std::string& encoding,
             const std::function<bool(std::string_view)>& is_heading) try {
  const auto fit = [&](const CsvRow& row) {
    return std::ranges::count_if(row.cells, is_heading) >= 3 ? CsvFile::Fit::certainly : CsvFile::Fit::none;
  };
  const OpenFile stream = regular_file_of(path);
  const CsvFile file(stream.get(), {.encoding = encoding}, ",;\t|", fit);
  separator_ = file.separator();
  marked_ = file.has_byte_order_mark() || !encoding.empty();
  std::int64_t option_above = 0;
  file.read([&](const CsvRow& row) {
    if (rows() == 0 && fit(row) == CsvFile::Fit::none) {
      if (option_above == 0 && looks_like_an_option(row)) option_above = row.line;
      return true;
    }
    if (option_above > 0)
      throw kl::FileError(
          fmt::format("line {} is an option, but is above the header at line {}", option_above, row.line));
    if (rows() == 0) text_.reserve(file.bytes());
    add(row, encoding.empty());
    return true;
  });
  if (rows() == 0) {
    throw kl::FileError(
        "no row names its columns; they are contract, type, spot, strike, expiry, rate, volatility and so "
        "on");
  }
} catch (const kl::FileError& error) {
  throw kl::FileError(fmt::format("cannot read {}: {}", path, error.what()));
}

std::string_view Sheet::cell(std::size_t row, std::size_t column) const {
  if (column >= cells_in(row)) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(text_).substr(starts_[index], starts_[index + 1] - starts_[index]);
}

void Sheet::add(const CsvRow& row, bool must_be_unicode) {
  const std::size_t start = text_.size();
  for (const std::string_view cell : row.cells) starts_.push_back(text_.append(cell).size());
  if (must_be_unicode && text_.find(CsvFile::bad_character, start) != text_.npos) {
    throw kl::FileError(
        fmt::format("line {} is not UTF-8; save the book as CSV UTF-8, or give its encoding, as in "
                    "--encoding windows-1252",
                    row.line));
  }
  rows_.back().line = row.line;
  rows_.push_back({static_cast<std::uint32_t>(starts_.size() - 1), 0});
}

}  // namespace cli
