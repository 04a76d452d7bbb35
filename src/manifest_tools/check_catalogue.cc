#include <algorithm>

#include "manifest/vocabulary.h"
#include "manifest_tools/catalogue.h"
#include "manifest_tools/checks.h"
#include "ndops/manifest_tools.h"

namespace ndops::manifest {
namespace {

void check_names(const Operator& op, const ExtraNames& extra, const Entry& entry, Report& report) {
  const std::vector<Param> inputs = inputs_of(op);
  if (entry.inputs.size() != inputs.size() || entry.outputs.size() != op.info.outputs.size()) {
    return report.add("catalogue-names", entry.at, "{}", wrong_counts(op, entry));
  }
  const auto check = [&](const Slot& slot, std::string_view name) {
    if (slot.name == name || slot.kind == Slot::Kind::null) return;
    report.add("catalogue-names", slot.at, "{} calls this tensor {}, not {}", op.info.name,
               quote(name), quote(slot.name));
  };
  const bool first_is_extra = !extra.input.empty() && entry.inputs[0].name == extra.input;
  for (size_t i = first_is_extra; i < inputs.size(); ++i) check(entry.inputs[i], inputs[i].name);
  for (size_t i = 0; i < entry.outputs.size(); ++i)
    check(entry.outputs[i], op.info.outputs[i].name);
}

/// An attribute may be missing: older SoCs lack some.
void check_attrs(const Operator& op, const ExtraNames& extra, const Entry& entry, Report& report) {
  std::vector<std::string_view> names;
  for (const Param& param : attrs_of(op)) names.push_back(param.name);
  if (!extra.attr.empty()) names.push_back(extra.attr);
  for (const Attr& attr : entry.attrs) {
    if (std::ranges::count(names, attr.name) > 0) continue;
    report.add("catalogue-names", attr.at, "{} has no attribute {}{}", op.info.name,
               quote(attr.name), advice(attr.name, names));
  }
}

/// Dtypes that ndops lacks or refuses are no fault: a SoC may well have them.
void check_result(const Operator& op, const Entry& entry, Report& report) {
  const size_t first = op.num_conditions;
  if (entry.inputs.size() <= first || entry.outputs.empty()) return;
  const Slot &x = entry.inputs[first], &y = entry.outputs[0];
  std::optional<DType> input = find_dtype(x.dtype);
  for (size_t i = first + 1; input && i < std::min(op.num_inputs, entry.inputs.size()); ++i) {
    const std::optional<DType> other = find_dtype(entry.inputs[i].dtype);
    input = other ? promote(*input, *other) : std::nullopt;
  }
  const std::optional<DType> output = find_dtype(y.dtype);
  if (!input || !output) return;
  const std::optional<DType> result = op.result_dtype(*input, *output);
  if (!result || result == output) return;
  if (op.info.outputs[0].is_index && output == DType::int32) return;
  if ((x.by_width || y.by_width) && bits(*result) == bits(*output)) return;
  report.add("catalogue-dtype", y.at, "{}", wrong_result(op.info.name, *input, *result, entry));
}

}  // namespace

void check_against_catalogue(const File& file, Report& report) {
  const Operator* op = operator_of(file.op_type);
  if (!op) return;
  const ExtraNames extra = extra_names(file.op_type, *op);
  for (const Entry& entry : file.entries) {
    check_names(*op, extra, entry, report);
    check_attrs(*op, extra, entry, report);
    check_result(*op, entry, report);
  }
}

}  // namespace ndops::manifest
