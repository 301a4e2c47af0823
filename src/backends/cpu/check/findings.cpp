#include "backends/cpu/check/findings.hpp"

#include "base/text.hpp"

namespace kernlink::cpu {

void Findings::add(const Finding& it) {
  if (!seen_.insert({it.kind, it.access.code(), it.other.code(), it.line}).second) return;
  const bool is_accepted = it.kind == Finding::Kind::race && (source_.accepts_races(it.access.code()) ||
                                                              source_.accepts_races(it.other.code()));
  if (!is_accepted) all_.push_back(it);
}

bool Findings::is_explained(const Finding& it) const {
  if (it.kind != Finding::Kind::race && it.kind != Finding::Kind::unwritten) return false;
  return std::ranges::any_of(all_, [&](const Finding& cause) {
    return cause.kind == Finding::Kind::two_barriers || cause.kind == Finding::Kind::skipped_barrier ||
           (it.kind == Finding::Kind::unwritten && cause.kind == Finding::Kind::race &&
            cause.region == it.region);
  });
}

CheckError Findings::error(const std::string& kernel, const Geometry& geometry,
                           const Ordering& ordering) const {
  std::vector<std::string> messages;
  std::optional<CheckError::Report> first;
  std::set<std::set<std::string>> told;
  for (const Finding& it : all_) {
    if (is_explained(it)) continue;
    const CheckError error = error_for(it, kernel, geometry, ordering, source_);
    const CheckError::Report& report = error.report();
    // A line has many instructions, and a race is met from both of its sides.
    std::set<std::string> subject{report.kind + " " + report.parameter};
    for (const auto& place : {report.place, report.other}) {
      if (place) subject.insert(place->file + ":" + std::to_string(place->line));
    }
    if (!told.insert(std::move(subject)).second) continue;
    if (!first) first = report;
    messages.emplace_back(error.what());
  }
  return {join(messages, "\n"), first.value()};
}

}  // namespace kernlink::cpu
