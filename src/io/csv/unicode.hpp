#pragma once

#include <unicode/ucnv.h>

#include <array>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

// What the reader of tables needs of ICU, which is opened at first use.
namespace kernlink::io {

/// Turns a stream's bytes into UTF-8, a block at a time. Throws FileError.
class TextDecoder {
 public:
  /// An empty `encoding` leaves the choice to ICU.
  TextDecoder(std::FILE* stream, const std::string& encoding);

  /// Appends the next block to `text`, and says whether more follows.
  bool append_to(std::string& text);

 private:
  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;
  static Converter open(const char* encoding);
  std::string_view read_block();

  std::FILE* stream_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
  std::string_view bytes_;
  Converter from_, to_;
  std::array<UChar, 1024> pivot_{};
  UChar *pivot_begin_ = pivot_.data(), *pivot_end_ = pivot_.data();
};

/// Whether it is a code of ISO 4217, such as USD.
bool is_currency_code(std::string_view word);

}  // namespace kernlink::io
