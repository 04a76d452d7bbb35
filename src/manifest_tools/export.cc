#include <fmt/format.h>
#include <fmt/ranges.h>

#include "manifest/read.h"
#include "ndops/manifest_tools.h"

// Every name here is the catalogue's own, so none needs escaping. One line for each tensor keeps
// the files easy to edit and to compare.
namespace ndops::manifest {
namespace {

std::string array(const std::vector<std::string>& items, int depth) {
  const std::string indent(2 * depth, ' ');
  return fmt::format("[\n{0}  {1}\n{0}]", indent, fmt::join(items, ",\n  " + indent));
}

std::string tensors(const std::vector<Slot>& slots) {
  std::vector<std::string> items;
  items.reserve(slots.size());
  for (const Slot& slot : slots) {
    items.push_back(fmt::format(
        R"({{"name": "{}", "index": {}, "dtype": "{}", "format": "ND", "paramType": "{}", )"
        R"("shape": [-2], "format_match_mode": "FormatAgnostic"}})",
        slot.name, items.size(), slot.dtype, kParamTypes[static_cast<int>(slot.kind)]));
  }
  return array(items, 3);
}

std::string entry_json(const Entry& entry) {
  std::vector<std::string> attrs;
  for (const Attr& attr : entry.attrs) {
    attrs.push_back(
        fmt::format(R"({{"name": "{}", "dtype": "{}", "value": null}})", attr.name, attr.type));
  }
  return fmt::format(R"({{
      "bin_filename": "{}",
      "inputs": {},
      "outputs": {}{}
    }})",
                     entry.bin_filename, tensors(entry.inputs), tensors(entry.outputs),
                     attrs.empty() ? "" : ",\n      \"attrs\": " + array(attrs, 3));
}

}  // namespace

std::string export_json(const Operator& op) {
  std::vector<std::string> entries;
  for (const Entry& entry : manifest_of(op).entries) entries.push_back(entry_json(entry));
  return fmt::format("{{\n  \"op_type\": \"{}\",\n  \"op_list\": {}\n}}\n", op.info.name,
                     array(entries, 1));
}

}  // namespace ndops::manifest
