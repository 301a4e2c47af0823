#include "device/elf.hpp"

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace kernlink {
namespace {

void require(bool condition) {
  if (!condition) fail<DeviceError>("the compiled kernel is not a valid 64-bit ELF file");
}

}  // namespace

template <class T>
T ElfFile::read(std::uint64_t offset) const {
  require(offset <= bytes_.size() && sizeof(T) <= bytes_.size() - offset);
  T value;
  std::memcpy(&value, bytes_.data() + offset, sizeof value);
  return value;
}

std::string_view ElfFile::text(std::size_t table, std::uint64_t offset) const {
  require(table < sections_.size() && sections_[table].sh_offset + offset < bytes_.size());
  const std::string_view rest = bytes_.substr(sections_[table].sh_offset + offset);
  return rest.substr(0, rest.find('\0'));
}

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes) {
  const auto header = read<Elf64_Ehdr>(0);
  require(bytes.starts_with(ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64);
  section_names_ = header.e_shstrndx;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    sections_.push_back(read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr)));
  }
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_type != SHT_SYMTAB) continue;
    for (std::uint64_t offset = 0; offset < section.sh_size; offset += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(section.sh_offset + offset);
      symbols_.push_back({text(section.sh_link, symbol.st_name), symbol.st_value, symbol.st_size,
                          ELF64_ST_TYPE(symbol.st_info), symbol.st_shndx, symbol.st_other});
    }
  }
}

std::string_view ElfFile::section(std::string_view name) const {
  for (const Elf64_Shdr& each : sections_) {
    if (text(section_names_, each.sh_name) != name) continue;
    require(each.sh_offset <= bytes_.size());
    return bytes_.substr(each.sh_offset, each.sh_size);
  }
  return {};
}

bool ElfFile::is_writable(const Symbol& symbol) const {
  if (static_cast<std::size_t>(symbol.section) >= sections_.size()) return false;
  const std::string_view name = text(section_names_, sections_[symbol.section].sh_name);
  return name == ".data" || name == ".bss";
}

std::uint64_t ElfFile::extent() const {
  std::uint64_t end = 0;
  for (const Elf64_Shdr& each : sections_) {
    if ((each.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
      end = std::max(end, each.sh_addr + each.sh_size);
  }
  return end;
}

std::vector<ElfFile::Import> ElfFile::imports() const {
  std::vector<Import> found;
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type != SHT_RELA) continue;
    require(table.sh_link < sections_.size());
    const Elf64_Shdr& symbols = sections_[table.sh_link];
    for (std::uint64_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Rela)) {
      const auto entry = read<Elf64_Rela>(table.sh_offset + offset);
      const auto symbol = read<Elf64_Sym>(symbols.sh_offset + ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
      if (symbol.st_name != 0 && symbol.st_shndx == SHN_UNDEF)
        found.push_back({text(symbols.sh_link, symbol.st_name), entry.r_offset, entry.r_addend});
    }
  }
  return found;
}

std::vector<std::string_view> ElfFile::exports() const {
  std::vector<std::string_view> names;
  for (const Elf64_Shdr& table : sections_) {
    for (std::uint64_t offset = 0; table.sh_type == SHT_DYNSYM && offset < table.sh_size;
         offset += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(table.sh_offset + offset);
      if (symbol.st_shndx != SHN_UNDEF) names.push_back(text(table.sh_link, symbol.st_name));
    }
  }
  return names;
}

const Symbol* ElfFile::pointee(std::string_view section) const {
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type != SHT_RELA || table.sh_info >= sections_.size()) continue;
    if (text(section_names_, sections_[table.sh_info].sh_name) != section) continue;
    const auto relocation = read<Elf64_Rela>(table.sh_offset);
    require(ELF64_R_SYM(relocation.r_info) < symbols_.size());
    // A static variable is referred to by its section and an offset.
    const Symbol& base = symbols_[ELF64_R_SYM(relocation.r_info)];
    for (const Symbol& symbol : symbols_) {
      if (symbol.type == STT_OBJECT && symbol.section == base.section &&
          symbol.value == base.value + relocation.r_addend) {
        return &symbol;
      }
    }
  }
  return nullptr;
}

}  // namespace kernlink
