#include "backends/cpu/check/finding.hpp"

#include <fmt/format.h>

#include "backends/cpu/lockstep.hpp"

namespace kernlink::cpu {
namespace {

std::array<std::int64_t, 3> position_in(const std::array<std::int64_t, 3>& extents, std::int64_t rank) {
  return {rank % extents[0], rank / extents[0] % extents[1], rank / extents[0] / extents[1]};
}

std::string who(const CheckError::Place& place) {
  return fmt::format("thread ({}) of block ({})", fmt::join(place.thread, ", "),
                     fmt::join(place.block, ", "));
}

std::string where(const CheckError::Place& place) {
  return place.line > 0 ? fmt::format(" at {}:{}", place.file, place.line) : "";
}

std::string_view nameless(Region::Kind kind) {
  if (kind == Region::Kind::global) return "an allocation";
  return kind == Region::Kind::lent ? "a lent array" : "a block from malloc";
}

/// Sets the parameter and the index, and gives the element and then the extent in words.
std::pair<std::string, std::string> locate(const Finding& finding, CheckError::Report& report) {
  const Region* region = finding.region;
  if (region == nullptr && finding.offset >> 24 == 0) return {"through a null pointer", ""};
  if (region == nullptr) return {"an address that is in no argument, shared array or variable", ""};
  const Region::Name& name = region->name_at(finding.offset);
  const std::int64_t unit =
      name.element_bytes > 0 ? name.element_bytes : std::min<std::int64_t>(finding.size, 16);
  std::int64_t offset = finding.offset - name.offset;
  // Of an access that starts inside, the first byte that is not.
  if (finding.kind == Finding::Kind::outside && offset >= 0) offset = std::max(offset, name.bytes);
  report.parameter = name.text;
  report.index = offset / unit - int{offset % unit < 0};
  const bool shared = region->kind == Region::Kind::shared;
  const std::string extent = name.element_bytes > 0 ? fmt::format("it has {} element{}", name.bytes / unit,
                                                                  name.bytes == unit ? "" : "s")
                                                    : fmt::format("it has {} bytes", name.bytes);
  if (name.text.empty()) return {fmt::format("byte {} of {}", offset, nameless(region->kind)), extent};
  return {fmt::format("{}`{}[{}]`", shared ? "shared " : "", name.text, *report.index),
          extent + (shared && name.bytes == 0 ? "; give the launch its `shared` size" : "")};
}

}  // namespace

CheckError error_for(const Finding& finding, const std::string& kernel, const Geometry& geometry,
                     const Ordering& ordering, const SourceMap& source) {
  const auto place_of = [&](Stamp access, const SourceMap::Line* line) {
    if (line == nullptr && !source.lines_of(access.code()).empty())
      line = &source.lines_of(access.code()).back();
    return CheckError::Place{line != nullptr ? line->file : "", line != nullptr ? line->number : 0,
                             position_in(geometry.block, access.thread()),
                             position_in(geometry.grid, ordering.block_of(access))};
  };
  CheckError::Report report{.kernel = kernel, .place = place_of(finding.access, finding.line)};
  if (finding.other.bits != 0) report.other = place_of(finding.other, finding.other_line);
  const auto verb = [](bool writes, Stamp access) {
    return access.atomic() ? (writes ? "atomically changes" : "polls") : writes ? "writes" : "reads";
  };
  const auto [element, extent] = locate(finding, report);
  const std::string access = fmt::format("{} {}", verb(finding.writes, finding.access), element);
  const CheckError::Place other = report.other.value_or(CheckError::Place());
  const auto error = [&](const char* kind, std::string_view title, const std::string& account) {
    report.kind = kind;
    return CheckError(
        fmt::format("{}: {}{}: {} {}", kernel, title, where(*report.place), who(*report.place), account),
        report);
  };

  using Kind = Finding::Kind;
  switch (finding.kind) {
    case Kind::outside:
      return error("out_of_bounds", "out of bounds", extent.empty() ? access : access + ", but " + extent);
    case Kind::subscript: {
      const __kl_cpu::Operation& at = *finding.subscript;
      report.parameter = source.array_at(at.file, at.line, at.column);
      report.index = finding.offset;
      return error("out_of_bounds", "out of bounds",
                   fmt::format("has the index {} in {}, whose type is {}", finding.offset,
                               report.parameter.empty() ? "an array" : "`" + report.parameter + "`",
                               at.first->name()));
    }
    case Kind::local:
      return error("out_of_bounds", "out of bounds",
                   "goes outside a local array or variable, through a pointer");
    case Kind::misaligned:
      return error(
          "misaligned", "misaligned access",
          fmt::format("uses {} as part of a value whose address must be a multiple of {}, and is not",
                      element, finding.size));
    case Kind::read_only: return error("read_only", "write to const", access + ", which is declared const");
    case Kind::race: {
      std::string account = fmt::format("{}, which {} {}{}, with no barrier or fence between them", access,
                                        who(other), verb(finding.other_writes, finding.other), where(other));
      if (finding.is_volatile && other.block == report.place->block &&
          finding.access.thread() / warp_size == finding.other.thread() / warp_size) {
        account +=
            "; CUDA does not promise that a warp's lanes keep in step, so `volatile` needs __syncwarp() too";
      }
      return error("race", "race", account);
    }
    case Kind::unwritten:
      return error("uninitialized", "uninitialized read", access + ", which was never written");
    case Kind::two_barriers:
      return error("barrier", "divergent barrier",
                   fmt::format("waits at this barrier, but {} waits at another{}", who(other), where(other)));
    case Kind::skipped_barrier:
      return error(
          "barrier", "divergent barrier",
          fmt::format("waits at this barrier, but {} goes past it to the write{}", who(other), where(other)));
    case Kind::stray:
      return error("uninitialized", "undefined shuffle",
                   fmt::format("reads lane {}, which has returned, is not in the mask or is past the block's "
                               "end, and the results depend on that value",
                               finding.offset));
    default:
      return error("barrier", "divergent barrier",
                   "waits in this warp function for lanes that wait elsewhere");
  }
}

}  // namespace kernlink::cpu
