#include "backends/cpu/check/findings.hpp"

#include "base/text.hpp"

namespace kernlink::cpu {

void Findings::add(const Finding& it) {
  const auto [counts, is_new] =
      seen_.try_emplace({it.kind, it.access.code(), it.other.code(), it.line}, true);
  if (is_new && it.kind == Finding::Kind::race) counts->second = !is_accepted(it);
  if (!counts->second) return;
  ++count_;
  if (is_new) all_.push_back(it);
}

bool Findings::is_accepted(const Finding& race) const {
  const auto accepts = [&](const SourceMap::Line& line) {
    const std::string text = lowercase(source_.text_of(line));
    return text.find("benign race", std::min(text.find("//"), text.find("/*"))) != std::string::npos;
  };
  return std::ranges::any_of(source_.lines_of(race.access.code()), accepts) ||
         std::ranges::any_of(source_.lines_of(race.other.code()), accepts);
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
