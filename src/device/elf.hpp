#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace kernlink {

struct Symbol {
  std::string_view name;
  std::uint64_t value;
  std::uint64_t size;
  /// STT_OBJECT, STT_TLS and so on.
  int type;
  int section;
  /// Its `st_other`.
  int other;

  bool defined() const { return section != SHN_UNDEF; }
};

/// Reads an object file or a shared object, whose bytes must outlive it. Throws DeviceError if they are
/// damaged.
class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes);

  /// Local ones too.
  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// Empty where there is none of that name.
  std::string_view section(std::string_view name) const;
  /// Whether a program may change it once it is loaded.
  bool is_writable(const Symbol& symbol) const;
  /// The bytes that a shared object takes in memory.
  std::uint64_t extent() const;
  /// In an object file, the variable that the pointer in the section called `section` points to, or null.
  const Symbol* pointee(std::string_view section) const;
  /// A word of a shared object that is to hold a symbol's address, plus `addend`.
  struct Import {
    std::string_view symbol;
    std::uint64_t offset;
    std::int64_t addend;
  };
  std::vector<Import> imports() const;
  /// The symbols that a shared object defines for others.
  std::vector<std::string_view> exports() const;

 private:
  template <class T>
  T read(std::uint64_t offset) const;
  std::string_view text(std::size_t table, std::uint64_t offset) const;

  std::string_view bytes_;
  std::size_t section_names_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<Symbol> symbols_;
};

}  // namespace kernlink
