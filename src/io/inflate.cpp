#include "io/inflate.hpp"

#include <zlib.h>

#include <memory>
#include <new>
#include <vector>

namespace kernlink::io {
namespace {

/// Gives `take` each piece of the result.
template <class Take>
Inflated::Outcome inflate_pieces(std::string_view stream, std::int64_t max_bytes, const Take& take) {
  constexpr int zlib_or_gzip = MAX_WBITS + 32;
  z_stream state{};
  if (inflateInit2(&state, zlib_or_gzip) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&state, inflateEnd);
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(stream.data()));
  state.avail_in = stream.size();
  std::vector<char> piece(1 << 18);
  for (std::int64_t length = 0;;) {
    state.next_out = reinterpret_cast<Bytef*>(piece.data());
    state.avail_out = piece.size();
    const int status = inflate(&state, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) return Inflated::Outcome::damaged;
    length += std::ssize(piece) - state.avail_out;
    if (length > max_bytes) return Inflated::Outcome::too_long;
    take(std::string_view(piece.data(), piece.size() - state.avail_out));
    if (status == Z_OK) continue;
    // A gzip file may be several streams, one after another.
    if (!stream.substr(stream.size() - state.avail_in).starts_with("\x1f\x8b"))
      return Inflated::Outcome::whole;
    inflateReset(&state);
  }
}

}  // namespace

Inflated inflated(std::string_view stream, std::int64_t max_bytes) {
  std::size_t length = 0;
  Inflated result{inflate_pieces(stream, max_bytes, [&](std::string_view piece) { length += piece.size(); })};
  if (result.outcome != Inflated::Outcome::whole) return result;
  result.bytes.reserve(length);
  inflate_pieces(stream, max_bytes, [&](std::string_view piece) { result.bytes += piece; });
  return result;
}

}  // namespace kernlink::io
