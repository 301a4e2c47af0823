#pragma once

#include "device/backend.hpp"
#include "device/elf.hpp"

namespace kernlink::cpu {

/// A source with none of these has no kernel that needs lockstep.
inline constexpr std::string_view lockstep_words =
    "volatile __threadfence_block __activemask coalesced_threads";

/// What a linked kernel needs, by the functions of the prelude that the linker has kept.
struct Needs {
  explicit Needs(const Binary& binary) {
    const ElfFile image(binary.image);
    for (const Symbol& symbol : image.symbols()) {
      const std::string_view name = symbol.name;
      fibers |= name.starts_with("_Z9__kl_wait");
      call_paths |= name == "_Z15__kl_find_lanesv";
      whole_grid |= name == "_Z14__kl_meet_gridv";
      lockstep |=
          name.starts_with("__tsan_volatile_read") || name.starts_with("__tsan_unaligned_volatile_read");
      range_checks |=
          name.starts_with("__ubsan_handle_float_cast") || name.starts_with("__ubsan_handle_shift");
    }
  }

  bool fibers = false;
  /// Whether its blocks wait for each other.
  bool whole_grid = false;
  /// For one that was compiled for lockstep. A kernel that only writes through `volatile`, as to an error
  /// flag, passes no values between its lanes that way.
  bool lockstep = false;
  /// Whether it asks which lanes are active. Fibers that are not in lockstep would count those that have come
  /// to one function from different branches.
  bool call_paths = false;
  /// Whether it has conversions or shifts that may be out of range.
  bool range_checks = false;
};

}  // namespace kernlink::cpu
