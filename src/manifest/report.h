#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "ndops/manifest_tools.h"

// The lint rules, and where the findings of one file go.
namespace ndops::manifest {

// clang-format off
inline constexpr Rule kRules[] = {
    {"unreadable", Severity::error, "A path cannot be read, or a folder holds no manifest"},
    {"limit", Severity::error, "A file, its nesting or a list is past the stated limit"},
    {"syntax", Severity::error, "The file is not JSON"},
    {"missing-key", Severity::error, "A required key is absent"},
    {"misspelt-key", Severity::error, "An unknown key is close to one that is absent"},
    {"wrong-type", Severity::error, "A value has the wrong JSON type"},
    {"bad-value", Severity::error, "A mode, paramType or shape is none that CANN knows"},
    {"unknown-dtype", Severity::error, "A tensor's or attribute's dtype is unknown"},
    {"unknown-format", Severity::error, "A tensor's format is unknown"},
    {"index-position", Severity::error, "An index is not the tensor's position"},
    {"duplicate-entry", Severity::error, "An entry has the signature of an earlier one"},
    {"duplicate-filename", Severity::error, "Two entries share a bin_filename"},
    {"duplicate-simplified-key", Severity::error, "Two entries share a simplified_key"},
    {"slot-count-varies", Severity::error, "Entries differ in their number of inputs or outputs"},
    {"catalogue-dtype", Severity::error, "An output's dtype is not what the operator gives"},
    {"catalogue-names", Severity::warning, "Inputs, outputs or attributes are not the operator's"},
    {"covered-entry", Severity::warning, "An earlier DtypeByte entry serves all of an entry's calls"},
    {"filename-prefix", Severity::warning, "A bin_filename does not start with the op_type"},
    {"index-type", Severity::warning, "An index is not an integer"},
    {"attr-dtype-spelling", Severity::warning, "An attribute's dtype has a variant spelling"},
    {"unknown-key", Severity::warning, "A key means nothing to CANN"},
    {"repeated-key", Severity::warning, "An object has the same key twice"},
    {"empty-manifest", Severity::warning, "The op_list is empty"},
    {"unwrapped-dynamic", Severity::warning, "A dynamic tensor is not inside an array"},
    {"relaxed-format", Severity::warning, "A match mode turns the tensor's own format into ND"},
    {"name-varies", Severity::warning, "Entries give one slot different names"},
    {"param-type-varies", Severity::warning, "Entries give one slot different paramTypes"},
    {"match-mode-varies", Severity::warning, "Entries give one slot different match modes"},
    {"attrs-vary", Severity::warning, "Entries list different attributes"},
    {"misplaced-file", Severity::warning, "A file under op_host is not config/SOC/*_binary.json"},
    {"soc-interface", Severity::warning, "An operator's slots or attributes differ between SoCs"},
    {"soc-dtypes", Severity::note, "An operator's dtypes differ between SoCs"},
    {"attrs-only", Severity::note, "An entry differs from an earlier one only in attributes"},
    {"optional-only", Severity::note, "An entry differs from an earlier one only in optional tensors"},
};
// clang-format on

/// A rule by its name, which is looked up when compiling.
struct RuleId {
  consteval RuleId(const char* name) {
    while (kRules[index].name != name) ++index;
  }
  size_t index = 0;
};

/// Takes the faults of one file. A linter's report lists them all. A loader's ignores those that
/// leave the meaning clear, and throws at the first other.
class Report {
 public:
  explicit Report(std::string path, std::vector<Finding>* findings = nullptr)
      : path_(std::move(path)), findings_(findings) {}

  template <class... Values>
  void add(RuleId rule, Position at, fmt::format_string<const Values&...> text,
           const Values&... values) {
    record(rule, at, text_of(text), fmt::make_format_args(values...));
  }

  /// For a fault that leaves the meaning in doubt.
  template <class... Values>
  void refuse(RuleId rule, Position at, fmt::format_string<const Values&...> text,
              const Values&... values) {
    note_refusal(rule, at, text_of(text), fmt::make_format_args(values...));
    add(rule, at, text, values...);
  }

  /// Whether `add` would keep one more such finding; for messages that are costly to word.
  bool lists(RuleId rule) const { return findings_ && counts_[rule.index] < kMostPerRule; }

  const std::string& path() const { return path_; }
  size_t refusals() const { return refusals_; }

 private:
  static constexpr size_t kMostPerRule = 1000;

  void record(RuleId rule, Position at, fmt::string_view text, fmt::format_args args);
  void note_refusal(RuleId rule, Position at, fmt::string_view text, fmt::format_args args);

  std::string path_;
  std::vector<Finding>* findings_;
  size_t refusals_ = 0;
  size_t counts_[std::size(kRules)] = {};
};

}  // namespace ndops::manifest
