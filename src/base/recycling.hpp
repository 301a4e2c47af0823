#pragma once

#include <cstddef>
#include <new>

// Recording makes a few small objects for each statement, and a batch then frees a thousand of each at once.
// That overflows the C library's cache for the thread, and its slow path took a seventh of a small program's
// time.
namespace kernlink {

/// A thread's spare blocks of one size. A block may be given back on another thread than took it.
template <std::size_t bytes>
class SpareBlocks {
 public:
  static void* take() {
    List& list = spare;
    if (list.first == nullptr) return ::operator new(bytes);
    ++list.room;
    Link* const block = list.first;
    list.first = block->next;
    return block;
  }

  static void give(void* block) {
    List& list = spare;
    if (list.room == 0 && !open(list)) return ::operator delete(block);
    --list.room;
    list.first = new (block) Link{list.first};
  }

 private:
  struct Link {
    Link* next;
  };
  /// It has no destructor, so objects may still be freed while the thread ends.
  struct List {
    Link* first;
    int room;
    bool was_opened;
  };
  struct Closer {
    ~Closer() {
      while (spare.first != nullptr) ::operator delete(take());
      spare.room = 0;
    }
  };

  /// Gives the list its room, the first time that the thread frees a block.
  static bool open(List& list) {
#ifndef __SANITIZE_ADDRESS__
    if (list.was_opened) return false;
    thread_local const Closer closer;
    list = {nullptr, 2048, true};
#endif
    return list.room > 0;
  }

  static inline constinit thread_local List spare = {};
};

/// An allocator of single objects, for `std::allocate_shared`.
template <class T>
struct Recycling {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  Recycling() = default;
  template <class Other>
  Recycling(const Recycling<Other>& /*other*/) {}

  T* allocate(std::size_t /*one*/) { return static_cast<T*>(SpareBlocks<sizeof(T)>::take()); }
  void deallocate(T* object, std::size_t /*one*/) { SpareBlocks<sizeof(T)>::give(object); }
  friend bool operator==(Recycling, Recycling) = default;
};

}  // namespace kernlink
