// What the library and a compiled kernel know of each other. Both are built with this file.
#pragma once

namespace __kl_cpu {

struct Triple {
  unsigned x, y, z;
};

/// What a thread waits for.
enum class Meeting : unsigned {
  /// Every thread of its block that has not returned.
  block,
  /// The lanes of its warp that a mask names.
  lanes,
  /// The lanes of its warp that come to the same place in the source.
  place
};

/// The outcome of a meeting. It holds until the thread next waits.
struct Reply {
  /// How many threads came to a barrier, or the mask of the lanes that met.
  unsigned members;
  /// At a barrier, how many brought 1 rather than 0.
  unsigned votes;
  /// What each lane of the warp brought.
  const unsigned long long* values;
};

/// What a fiber must do on waking: store the context of the one that woke it. Leaving this to the kernel
/// makes the switch a tail call, which saves mispredicting the returns from the calls that led to it.
struct Handover {
  void* context;
  void** slot;
};

/// A failed assertion, a trap, or the misuse of a built-in function.
struct Failure {
  /// Null for a trap. For a misuse, it is the message and `line` is negative.
  const char* assertion;
  const char* file;
  int line;
  Triple block;
  Triple thread;
};

struct Launch {
  Triple grid;
  Triple block;
  /// Each is aligned for its parameter.
  const void* const* arguments;
  /// Suspends the calling thread. `key` is the mask or the place.
  Handover (*wait)(void* scheduler, Meeting meeting, unsigned key, unsigned long long value,
                   const Reply** reply);
  /// Does not return. `scheduler` is null where there are no fibers.
  void (*fault)(void* scheduler, const Failure& failure);
};

/// Four components, of which the texture says which kind holds.
struct Texel {
  float floats[4];
  unsigned integers[4];
};

/// What a texture or surface object points to.
struct Texture {
  void* data;
  long row_bytes, height, depth;
  /// 0 for one that is over an array.
  int rank;
  bool floats;
  bool is_surface;
  Texel (*sample)(const Texture& texture, const float* coordinates);
  Texel (*fetch)(const Texture& texture, int index);
};

/// The indices in x that `Entry::run_row` is given are less than this.
constexpr unsigned row_limit = 0x7ffff800;

struct Entry {
  void (*run_thread)(const Launch& launch, const Triple& block, const Triple& thread, void* scheduler);
  /// Runs the threads with `thread`'s y and z in `count` blocks along x. They must not wait. May be null.
  void (*run_row)(const Launch& launch, const Triple& block, const Triple& thread, unsigned count);
};

}  // namespace __kl_cpu
