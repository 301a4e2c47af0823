#pragma once

#include <array>
#include <cstdio>

// jpeglib.h needs FILE and size_t declared first.
#include <jpeglib.h>

#include "io/error_trap.hpp"

namespace kernlink::io {

/// An error manager that prints nothing, and makes errors of libjpeg's warnings.
struct JpegErrors : jpeg_error_mgr {
  JpegErrors() : jpeg_error_mgr() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      std::array<char, JMSG_LENGTH_MAX> message{};
      codec->err->format_message(codec, message.data());
      of(codec).trap.escape(message.data());
    };
    emit_message = [](j_common_ptr codec, int level) {
      const auto tolerates = of(codec).tolerates;
      if (level < 0 && (tolerates == nullptr || !tolerates(codec))) codec->err->error_exit(codec);
    };
  }

  static JpegErrors& of(j_common_ptr codec) { return *static_cast<JpegErrors*>(codec->err); }

  ErrorTrap trap;
  /// Says whether the warning at hand is harmless.
  bool (*tolerates)(j_common_ptr) = nullptr;
};

}  // namespace kernlink::io
