#include "io/csv/unicode.hpp"

#include <unicode/uchar.h>
#include <unicode/ucurr.h>
#include <unicode/utf8.h>

#include <system_error>

#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "kernlink/detail/csv.hpp"

namespace kernlink::io {
namespace {

struct Icu {
  const SharedLibrary library{{bundled_or_system("libicuuc.so." U_ICU_VERSION_SHORT)}};
  KERNLINK_IMPORT(ucnv_open);
  KERNLINK_IMPORT(ucnv_close);
  KERNLINK_IMPORT(ucnv_convertEx);
  KERNLINK_IMPORT(ucnv_detectUnicodeSignature);
  KERNLINK_IMPORT(u_charType);
  KERNLINK_IMPORT(u_charDigitValue);
  KERNLINK_IMPORT(ucurr_isAvailable);
};

const Icu& icu() { return opened<Icu, FileError>("ICU", "libicu" U_ICU_VERSION_SHORT); }

/// Gives 0 for a character that has no width, such as a mark of direction.
char ascii_for(char32_t character) {
  const bool is_full_width = character >= U'！' && character <= U'～';
  if (is_full_width) return static_cast<char>(character - U'！' + '!');
  if (character == U'−') return '-';
  if (character == U'’') return '\'';
  const auto category = static_cast<UCharCategory>(icu().u_charType(character));
  switch (category) {
    case U_DECIMAL_DIGIT_NUMBER: return static_cast<char>('0' + icu().u_charDigitValue(character));
    case U_SPACE_SEPARATOR: return ' ';
    case U_DASH_PUNCTUATION: return '-';
    case U_CURRENCY_SYMBOL: return '$';
    case U_FORMAT_CHAR: return '\0';
    default: return (U_MASK(category) & U_GC_L_MASK) != 0 ? 'x' : '?';
  }
}

}  // namespace

TextDecoder::TextDecoder(std::FILE* stream, const std::string& encoding)
    : stream_(stream), bytes_(read_block()), from_(nullptr, nullptr), to_(open("UTF-8")) {
  UErrorCode status = U_ZERO_ERROR;
  from_ = open(encoding.empty()
                   ? icu().ucnv_detectUnicodeSignature(bytes_.data(), bytes_.size(), nullptr, &status)
                   : encoding.c_str());
}

TextDecoder::Converter TextDecoder::open(const char* encoding) {
  UErrorCode status = U_ZERO_ERROR;
  Converter converter(icu().ucnv_open(encoding, &status), icu().ucnv_close);
  if (status == U_MEMORY_ALLOCATION_ERROR) throw std::bad_alloc();
  if (!converter) fail("there is no encoding `{}`; one is windows-1252", encoding);
  return converter;
}

std::string_view TextDecoder::read_block() {
  const std::size_t count = std::fread(block_.data(), 1, block_.size(), stream_);
  if (std::ferror(stream_) != 0) throw FileError(std::generic_category().message(errno));
  return {block_.data(), count};
}

bool TextDecoder::append_to(std::string& text) {
  if (bytes_.empty()) bytes_ = read_block();
  const bool is_last = bytes_.empty();
  // What does not fit waits for the next call.
  const std::size_t room = bytes_.size() + 16;
  text.resize(text.size() + room);
  char* target = text.data() + text.size() - room;
  const char* source = bytes_.data();
  UErrorCode status = U_ZERO_ERROR;
  icu().ucnv_convertEx(to_.get(), from_.get(), &target, target + room, &source, source + bytes_.size(),
                       pivot_.data(), &pivot_begin_, &pivot_end_, pivot_.data() + pivot_.size(), false,
                       is_last, &status);
  text.resize(target - text.data());
  bytes_.remove_prefix(source - bytes_.data());
  if (status == U_BUFFER_OVERFLOW_ERROR) return true;
  if (U_FAILURE(status)) throw FileError("it is not text; a spreadsheet must be saved as CSV");
  return !is_last;
}

bool is_currency_code(std::string_view word) {
  const std::u16string code(word.begin(), word.end());
  UErrorCode status = U_ZERO_ERROR;
  return code.size() == 3 && icu().ucurr_isAvailable(code.c_str(), U_DATE_MIN, U_DATE_MAX, &status) != 0;
}

}  // namespace kernlink::io

std::string kernlink::detail::ascii_form(std::string_view cell) {
  std::string form;
  for (std::size_t at = 0; at < cell.size();) {
    UChar32 character = 0;
    U8_NEXT_OR_FFFD(cell.data(), at, cell.size(), character);
    const char ascii = character < 128 ? static_cast<char>(character) : io::ascii_for(character);
    if (ascii != '\0') form += ascii;
  }
  return std::string(trimmed(form));
}
