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
  /// Null for a trap. For a misuse, it is the message and `line` is negated.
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
  /// Returns when one thread of each block that is still running has called it. It is null unless all the
  /// blocks run at once.
  void (*wait_for_grid)(void* barrier) = nullptr;
  void* grid_barrier = nullptr;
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

enum class Touch : unsigned { read, write, volatile_read, volatile_write, atomic_read, update, exchange };
constexpr bool is_write(Touch how) {
  return how != Touch::read && how != Touch::volatile_read && how != Touch::atomic_read;
}

struct Access {
  Touch how;
  /// Null for `__nanosleep`, which is how a lane says that it is polling.
  const void* address;
  /// Where the call that announces it returns to.
  const void* code;
};

/// How the compilers describe an operation that they check.
struct Operation {
  struct Type {
    unsigned short kind, info;
    /// In quotes.
    const char* name() const { return reinterpret_cast<const char*>(this + 1); }
    /// An integer of this type that was passed as a word.
    long value_of(long word) const {
      const int spare = info >> 1 < 6 ? 64 - (1 << (info >> 1)) : 0;
      return (info & 1) != 0 ? long(static_cast<unsigned long>(word) << spare) >> spare : word;
    }
  };
  const char* file;
  unsigned line, column;
  /// Those of an array and its index, a float and the integer that it becomes, or a value and its shift.
  const Type *first, *second;
};

/// The library's functions that a kernel's instrumentation calls. The library fills in the kernel's
/// `__kl_hooks` once it has loaded it. `frame` is the stack pointer of the function that `code` is in.
struct Hooks {
  void (*enter_basic_block)(const void* code, const void* frame);
  /// Whether the lane must meet the rest of its warp, at a `Meeting::place`, before it makes the access.
  bool (*must_wait)(const Access& access, const void* frame);
  /// These two take the place of the sanitizer's handlers, and do not return.
  void (*refuse_conversion)(const Operation& conversion, long value);
  void (*refuse_shift)(const Operation& shift, long value, long count);
};

/// What a checked kernel needs to settle the commonest accesses by itself: reads of const arguments, and
/// elements that no other thread has used, as long as the running thread has had nothing else to tell.
struct Shortcuts {
  /// A stamp has its thread from this bit up, and the offset of its code below the bit before.
  static constexpr int thread_bit = 20;
  /// Two stamps, a writer's and a reader's, for each 2^shift bytes.
  struct Shadow {
    void* cells = nullptr;
    int shift = -1;
  };
  /// Most of an argument. Its place here is the four bits of its address from `window_bit` up.
  static constexpr int window_bit = 40;
  unsigned long starts[16];
  /// How much of it is const and written; how much has a shadow; and how much of that is written.
  unsigned long const_bytes[16], shadowed_bytes[16], written_bytes[16];
  const Shadow* shadows[16];
  /// Where the kernel's image starts.
  unsigned long base;
  /// The stamp of a thread that has not begun, or 0; and that of thread 0.
  unsigned long now, time;
  /// The frame pointer of a function that is calling the `Watcher`.
  const void* frame;
};

/// What a checked kernel tells of all that it does, before it does it. `code` is where the call returns to.
class Watcher {
 public:
  /// These two are of aligned values.
  virtual void read(const void* address, unsigned long size, const void* code) = 0;
  virtual void write(const void* address, unsigned long size, const void* code) = 0;
  virtual void touch(Touch how, const void* address, unsigned long size, const void* code) = 0;
  virtual void outside(const Operation& subscript, long index, const void* code) = 0;
  virtual void misaligned(const void* address, unsigned long alignment, const void* code) = 0;

  /// `thread` counts within its block, and its local variables lie below `frame`.
  virtual void begin(unsigned thread, void* scheduler, const void* frame) = 0;
  virtual void finish() = 0;
  /// In this and `stray`, `frame` is the caller's frame pointer.
  virtual void arrive(Meeting meeting, unsigned key, const void* frame) = 0;
  virtual void resume(unsigned thread, Meeting meeting, unsigned members) = 0;
  virtual void fence(bool for_device) = 0;
  /// The value that a shuffle gets from a lane that takes no part: zero, except in a trial.
  virtual unsigned long long stray(int lane, const void* frame) = 0;
  virtual void write_surface() = 0;

  virtual void* allocate(unsigned long bytes) = 0;
  virtual void release(void* block) = 0;

 protected:
  ~Watcher() = default;
};

// These are for a kernel that has been cut into regions, each of which is a loop over threads.

/// What a thread waits for before a region: nothing, its warp, its block, or its block and their votes.
enum class Pause : unsigned { step, lanes, place, barrier, vote, end };
constexpr unsigned no_region = 255, most_common_values = 16;

/// The places of a thread's parameters. Those of coordinates have three.
struct Given {
  enum {
    region,
    rank,
    thread,
    block_index = 5,
    block_extents = 8,
    grid = 11,
    arguments = 14,
    saved,
    common,
    next,
    block
  };
};

/// The state of a block's threads, by their ranks.
struct alignas(64) Block {
  /// Each one's next region, or `no_region` once it has returned.
  unsigned char next[1024];
  /// As for `Launch::wait` and its `Reply`.
  unsigned keys[1024], members[1024];
  unsigned long long brought[1024], shown[1024];
  unsigned votes;
  Triple index;
  const Launch* launch;
  /// What the threads keep over their pauses, and of that what the running ones have in common.
  void* saved;
  unsigned long long common[most_common_values];
};

/// Runs one region for the threads from `first` up to `end`.
typedef void (*RunRegion)(Block* block, unsigned first, unsigned end);

/// The indices in x that `Entry::run_row` is given are less than this.
constexpr unsigned row_limit = 0x7ffff800;

struct Entry {
  void (*run_thread)(const Launch& launch, const Triple& block, const Triple& thread, void* scheduler);
  /// Runs the threads with `thread`'s y and z in `count` blocks along x. They must not wait. May be null.
  void (*run_row)(const Launch& launch, const Triple& block, const Triple& thread, unsigned count);
  /// In place of those two: the bytes of `Block::saved`, and the number of regions. Then for each its
  /// `RunRegion`, its `Pause`, the number of its common values, and the offset and size of each of those.
  const unsigned long* loops = nullptr;
};

}  // namespace __kl_cpu
