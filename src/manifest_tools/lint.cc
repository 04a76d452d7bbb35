#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "core/fail.h"
#include "manifest/files.h"
#include "manifest/read.h"
#include "manifest/vocabulary.h"
#include "manifest_tools/checks.h"

namespace ndops::manifest {
namespace {

void check_format_mode(const Slot& slot, Report& report) {
  if (slot.format == "ND" || !(format_set(slot.format) & formats_read_as_nd(slot.format_match))) {
    return;
  }
  report.add("relaxed-format", slot.at, "{} has format {}, but {} reads that format as ND",
             quote(slot.name), slot.format, kFormatModes[static_cast<int>(slot.format_match)]);
}

void check_entries(const File& file, Report& report) {
  for (const Entry& entry : file.entries) {
    const std::string_view filename = entry.bin_filename;
    const std::string_view prefix = filename.substr(0, filename.find('_'));
    if (prefix != file.op_type && !file.op_type.empty()) {
      report.add("filename-prefix", entry.at, "this bin_filename is filed under {}, not under {}",
                 quote(prefix), quote(file.op_type));
    }
    for (const Slot& slot : entry.inputs) check_format_mode(slot, report);
    for (const Slot& slot : entry.outputs) check_format_mode(slot, report);
  }
  check_redundancy(file, report);
  check_consistency(file, report);
  check_against_catalogue(file, report);
}

/// Outside an operator's folder a manifest may lie anywhere, under any name.
void check_place(const Place& place, Report& report) {
  if (!place.under_op_host) return;
  if (!place.in_soc_folder) {
    report.add("misplaced-file", {}, "the build looks for manifests in op_host/config/SOC only");
  } else if (!report.path().ends_with(kSuffix)) {
    report.add("misplaced-file", {}, "the build looks for names that end in {} only", kSuffix);
  }
}

/// What one SoC offers of an operator. It is all that is kept of a file, so memory stays small.
struct Offer {
  std::string soc;
  Position at;
  std::vector<std::string> inputs, outputs, attrs;
  std::set<std::string> dtypes;

  Offer(const File& file, std::string soc) : soc(std::move(soc)), at(file.entries[0].at) {
    for (const Entry& entry : file.entries) {
      add(entry.inputs, inputs);
      add(entry.outputs, outputs);
    }
    for (const Attr& attr : file.entries[0].attrs) attrs.push_back(shown(attr.name));
  }

  std::string interface() const {
    return fmt::format("({}{}{}) -> ({})", join(inputs), attrs.empty() ? "" : "; ", join(attrs),
                       join(outputs));
  }

  /// A null slot has no name, so it goes with any.
  bool same_interface(const Offer& other) const {
    const auto same = [](const std::string& a, const std::string& b) {
      return a == b || a.empty() || b.empty();
    };
    return std::ranges::equal(inputs, other.inputs, same) &&
           std::ranges::equal(outputs, other.outputs, same) && attrs == other.attrs;
  }

  /// As in "; only ascend950 has int8".
  std::string dtypes_beyond(const Offer& other) const {
    std::vector<std::string> extra;
    std::ranges::set_difference(dtypes, other.dtypes, std::back_inserter(extra));
    return extra.empty() ? "" : fmt::format("; only {} has {}", soc, join(extra, " and "));
  }

 private:
  void add(const std::vector<Slot>& slots, std::vector<std::string>& names) {
    names.resize(std::max(names.size(), slots.size()));
    for (size_t i = 0; i < slots.size(); ++i) {
      if (names[i].empty()) names[i] = shown(slots[i].name);
      if (dtype_set(slots[i].dtype)) dtypes.insert(slots[i].dtype);
    }
  }
};

/// Compares each manifest with the first for that operator in a neighbouring SoC's folder.
class SocComparison {
 public:
  void check(const File& file, const Place& place, Report& report) {
    if (place.soc.empty() || file.entries.empty() || report.refusals() > 0) return;
    const Offer offer(file, shown(place.soc));
    const Offer& first = first_.try_emplace({place.above_soc, file.op_type}, offer).first->second;
    if (first.soc == offer.soc) return;
    if (!offer.same_interface(first)) {
      report.add("soc-interface", offer.at, "{} is {} on {}, but {} on {}", shown(file.op_type),
                 offer.interface(), offer.soc, first.interface(), first.soc);
    }
    if (offer.dtypes != first.dtypes) {
      report.add("soc-dtypes", offer.at, "the dtypes differ from those of {}{}{}", first.soc,
                 offer.dtypes_beyond(first), first.dtypes_beyond(offer));
    }
  }

 private:
  std::map<std::pair<std::string, std::string>, Offer> first_;
};

void sort_by_position(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {},
                           [](const Finding& f) { return std::tuple(f.at.line, f.at.column); });
}

void check_rule_names(std::span<const std::string> disabled) {
  std::vector<std::string_view> names;
  for (const Rule& rule : kRules) names.push_back(rule.name);
  for (const std::string& name : disabled) {
    if (std::ranges::count(names, name) > 0) continue;
    fail(Error::Kind::value, "unknown rule {}{}", quote(name), advice(name, names));
  }
}

}  // namespace

std::vector<Finding> lint_text(std::string_view text, const std::string& path) {
  std::vector<Finding> findings;
  Report report(path, &findings);
  check_entries(read(text, report), report);
  sort_by_position(findings);
  return findings;
}

LintResult lint(std::span<const std::string> paths, std::span<const std::string> disabled) {
  check_rule_names(disabled);
  LintResult result;
  SocComparison socs;
  for (const Source& source : find_sources(paths, true)) {
    std::vector<Finding> findings;
    Report report(source.path, &findings);
    const File file = read_source(source, report);
    check_entries(file, report);
    if (!file.op_type.empty()) {
      const Place place = place_of(source.path);
      check_place(place, report);
      socs.check(file, place, report);
    }
    sort_by_position(findings);
    for (Finding& finding : findings) {
      if (std::ranges::count(disabled, finding.rule->name) > 0) continue;
      result.findings.push_back(std::move(finding));
    }
    result.files += source.problem.empty();
  }
  return result;
}

}  // namespace ndops::manifest
