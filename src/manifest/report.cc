#include "manifest/report.h"

#include <fmt/format.h>

#include "core/fail.h"
#include "manifest/text.h"

namespace ndops::manifest {

std::span<const Rule> rules() { return kRules; }

std::string_view name(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

void Report::record(RuleId rule, Position at, fmt::string_view text, fmt::format_args args) {
  if (!lists(rule)) return;
  std::string message = fmt::vformat(text, args);
  ++counts_[rule.index];
  if (!lists(rule)) message += " (any more of these in this file are not listed)";
  findings_->push_back({path_, at, &kRules[rule.index], std::move(message)});
}

void Report::note_refusal(RuleId rule, Position at, fmt::string_view text, fmt::format_args args) {
  ++refusals_;
  if (findings_) return;
  std::string where = shown(path_);
  if (rule.index != RuleId("unreadable").index) where += fmt::format(":{}:{}", at.line, at.column);
  fail(Error::Kind::file, "{}: {}", where, fmt::vformat(text, args));
}

}  // namespace ndops::manifest
