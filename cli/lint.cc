#include <fmt/format.h>

#include <algorithm>

#include "command.h"
#include "ndops/manifest_tools.h"
#include "text.h"

namespace ndops::cli {
namespace {

using manifest::Finding;
using manifest::Severity;

void print_rules() {
  std::vector<Row> rows;
  for (const manifest::Rule& rule : manifest::rules()) {
    rows.push_back(
        {std::string(rule.name), std::string(name(rule.severity)), std::string(rule.summary)});
  }
  print_table(rows);
}

void print_lines(const std::vector<Finding>& findings) {
  for (const Finding& f : findings) {
    fmt::print("{}:{}:{}: {}: {} [{}]\n", printable(f.path), f.at.line, f.at.column,
               name(f.rule->severity), f.message, f.rule->name);
  }
}

void print_json(const std::vector<Finding>& findings) {
  fmt::print("[");
  for (const Finding& f : findings) {
    fmt::print(R"({}{{"file": {}, "line": {}, "column": {}, "severity": "{}", "rule": "{}", )"
               R"("message": {}}})",
               &f == findings.data() ? "\n  " : ",\n  ", json_string(f.path), f.at.line,
               f.at.column, name(f.rule->severity), f.rule->name, json_string(f.message));
  }
  fmt::print("{}]\n", findings.empty() ? "" : "\n");
}

class Lint : public Command {
 public:
  Lint()
      : Command({.name = "lint",
                 .summary = "Check kernel manifests, of any operator",
                 .details = "Errors give status 1, and warnings do with --strict.\n\n"
                            "Examples:\n"
                            "  ndops lint ops-math\n"
                            "  ndops lint --strict --disable unknown-key,soc-dtypes ops-math"}) {}

  std::vector<Option> options() override {
    return {{"PATH", &paths_, "A manifest, or a folder to search for *_binary.json"},
            {"--strict", &strict_, "Fail on warnings too"},
            {"--disable", &disabled_, "Turn rules off, with commas between their names", "RULES"},
            {"--rules", &list_rules_, "List the rules instead"},
            {"--json", &json_, "Print the findings as a JSON array"}};
  }

  Status run() override {
    if (list_rules_) {
      print_rules();
      return Status::done;
    }
    if (paths_.empty()) throw UsageError("lint needs a PATH: a manifest, or a folder of them");
    std::vector<std::string> rules;
    for (const std::string& list : disabled_) {
      for (const std::string_view rule : split(list, ',')) rules.emplace_back(rule);
    }
    const manifest::LintResult result = as_usage([&] { return manifest::lint(paths_, rules); });
    json_ ? print_json(result.findings) : print_lines(result.findings);

    const auto count = [&](Severity severity) {
      return std::ranges::count(result.findings, severity,
                                [](const Finding& f) { return f.rule->severity; });
    };
    const auto errors = count(Severity::error), warnings = count(Severity::warning);
    if (!json_ && !result.findings.empty()) {
      std::fflush(stdout);
      fmt::print(stderr, "files: {}, errors: {}, warnings: {}, notes: {}\n", result.files, errors,
                 warnings, count(Severity::note));
    }
    return errors > 0 || (strict_ && warnings > 0) ? Status::failed : Status::done;
  }

 private:
  std::vector<std::string> paths_, disabled_;
  bool strict_ = false, list_rules_ = false, json_ = false;
} lint;

}  // namespace
}  // namespace ndops::cli
