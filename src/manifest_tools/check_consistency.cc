#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "manifest/read.h"
#include "manifest/text.h"
#include "manifest_tools/checks.h"

namespace ndops::manifest {
namespace {

/// Reports each item whose `property` is not the commonest, so that one slip is one finding even
/// if it is in the first entry. Returns the other items.
template <class Item, class Property>
std::vector<const Item*> check_uniform(const std::vector<const Item*>& items, RuleId rule,
                                       std::string_view what, Property property, Report& report) {
  std::vector<std::invoke_result_t<Property, const Item&>> values;
  values.reserve(items.size());
  for (const Item* item : items) values.push_back(property(*item));
  if (std::ranges::adjacent_find(values, std::not_equal_to<>()) == values.end()) return items;

  std::unordered_map<std::string_view, size_t> counts;
  for (const auto& value : values) ++counts[value];
  size_t usual = 0, most = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (counts[values[i]] <= most) continue;
    usual = i;
    most = counts[values[i]];
  }
  std::vector<const Item*> others;
  for (size_t i = 0; i < items.size(); ++i) {
    if (values[i] == values[usual]) {
      others.push_back(items[i]);
    } else if (report.lists(rule)) {
      report.add(rule, items[i]->at, "{} {} here, but {} on line {}", what, shown(values[i]),
                 shown(values[usual]), items[usual]->at.line);
    }
  }
  return others;
}

std::string slot_counts(const Entry& entry) {
  return fmt::format("{} and {}", entry.inputs.size(), entry.outputs.size());
}

std::string attr_list(const Entry& entry) {
  std::vector<std::string> attrs;
  for (const Attr& attr : entry.attrs) attrs.push_back(attr.name + ": " + attr.type);
  return '(' + join(attrs) + ')';
}

std::string_view slot_name(const Slot& slot) { return slot.name; }
std::string_view param_type(const Slot& slot) { return kParamTypes[static_cast<int>(slot.kind)]; }
std::string_view dtype_mode(const Slot& slot) { return slot.by_width ? "DtypeByte" : "absent"; }
std::string_view format_mode(const Slot& slot) {
  return kFormatModes[static_cast<int>(slot.format_match)];
}

/// `entries` all have the same number of slots.
void check_slots(const std::vector<const Entry*>& entries, std::vector<Slot> Entry::*side,
                 std::string_view side_name, Report& report) {
  for (size_t i = 0; i < (entries[0]->*side).size(); ++i) {
    std::vector<const Slot*> slots;
    for (const Entry* entry : entries) {
      if ((entry->*side)[i].kind != Slot::Kind::null) slots.push_back(&(entry->*side)[i]);
    }
    const auto check = [&](RuleId rule, std::string_view key, auto property) {
      check_uniform(slots, rule, fmt::format("the {} of {} {} is", key, side_name, i), property,
                    report);
    };
    check("name-varies", "name", slot_name);
    check("param-type-varies", "paramType", param_type);
    check("match-mode-varies", "dtype_match_mode", dtype_mode);
    check("match-mode-varies", "format_match_mode", format_mode);
  }
}

}  // namespace

void check_consistency(const File& file, Report& report) {
  if (file.entries.empty()) return;
  std::vector<const Entry*> entries;
  for (const Entry& entry : file.entries) entries.push_back(&entry);
  // Where a slot is missing, every later one would seem to differ too.
  const std::vector<const Entry*> aligned = check_uniform(
      entries, "slot-count-varies", "the inputs and outputs number", slot_counts, report);
  check_slots(aligned, &Entry::inputs, "input", report);
  check_slots(aligned, &Entry::outputs, "output", report);
  check_uniform(entries, "attrs-vary", "the attributes are", attr_list, report);
}

}  // namespace ndops::manifest
