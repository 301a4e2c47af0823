#include "backends/cpu/shared_object.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <span>
#include <string>

namespace kernlink::cpu {
namespace {

/// The loader hands back any object that it has already loaded by the same name, and descriptors' numbers are
/// reused. So each path spells a serial number, in steps that lead nowhere.
std::string unique_path(const Descriptor& file) {
  static std::atomic<std::uint64_t> next_serial = 1;
  // A debugger opens this path too, and would take "self" for itself.
  std::error_code error;
  const std::filesystem::path process = std::filesystem::read_symlink("/proc/self", error);
  if (error) fail_system("load a compiled kernel through /proc", error.value());
  std::string path = "/proc" / process / "fd/";
  for (std::uint64_t serial = next_serial++; serial != 0; serial /= 2) path += serial % 2 != 0 ? "./" : ".//";
  return path + std::to_string(file.number());
}

/// Reads each page of the object that is loaded at `base`. Compilers fetch some constants by masked vector
/// loads. A load whose mask is empty does not map its page, and costs hundreds of cycles until that is
/// mapped.
void touch_pages(std::uintptr_t base) {
  const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(base);
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(base + header.e_phoff), header.e_phnum);
  for (const auto& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0) continue;
    const std::uintptr_t start = base + segment.p_vaddr, page = getpagesize();
    for (std::uintptr_t at = start - start % page; at < start + segment.p_filesz; at += page)
      static_cast<void>(*reinterpret_cast<const volatile char*>(at));
  }
}

}  // namespace

SharedObject::SharedObject(std::string_view image, bool for_debugger) {
  const Descriptor& file = file_.emplace(memfd_create("kernlink-kernel", MFD_CLOEXEC));
  if (file.number() < 0) fail_system("make a file for a compiled kernel");
  while (!image.empty()) {
    const ssize_t written = write(file.number(), image.data(), image.size());
    if (written < 0 && errno != EINTR) fail_system("write a compiled kernel");
    if (written > 0) image.remove_prefix(written);
  }
  handle_ = dlopen(unique_path(file).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) fail<DeviceError>("cannot load a compiled kernel: {}", dlerror());
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &map);
  base_ = map->l_addr;
  touch_pages(base_);
  if (!for_debugger) file_.reset();
}

SharedObject::~SharedObject() { dlclose(handle_); }

}  // namespace kernlink::cpu
