#include "manifest/read.h"

#include <algorithm>
#include <array>

#include "manifest/json.h"
#include "manifest/vocabulary.h"

namespace ndops::manifest {
namespace {

using Type = Json::Type;

constexpr size_t kMaxSlots = 256;  // Of inputs, of outputs and of attributes.
constexpr size_t kMaxAliases = 1024;

// clang-format off
constexpr std::string_view kFileKeys[] = {
    "op_type", "op_list", "optional_input_mode", "optional_output_mode"};
constexpr std::string_view kEntryKeys[] = {
    "bin_filename", "inputs", "outputs", "attrs", "simplified_key"};
constexpr std::string_view kTensorKeys[] = {
    "name", "index", "dtype", "format", "paramType", "shape", "format_match_mode",
    "dtype_match_mode", "dtypeForBinQuery", "formatForBinQuery", "ori_format", "ori_shape", "range"};
constexpr std::string_view kAttrKeys[] = {
    "name", "dtype", "value", "value_list", "value_range", "range_mode"};
constexpr std::string_view kDTypeModes[] = {"DtypeByte"};
constexpr std::string_view kPlaceholderModes[] = {"gen_placeholder", "no_placeholder"};
constexpr std::string_view kTypeNames[] = {
    "null", "a boolean", "an integer", "a float", "a string", "an array", "an object"};
// clang-format on

bool expect(const Json& value, Type type, std::string_view what, Report& report) {
  if (value.type == type) return true;
  report.refuse("wrong-type", value.at, "{} must be {}, not {}", what,
                kTypeNames[static_cast<int>(type)], kTypeNames[static_cast<int>(value.type)]);
  return false;
}

/// An object's values by key. Building it reports the keys that do not belong.
class Fields {
 public:
  Fields(const Json& object, std::string_view what, Names keys, Report& report)
      : at_(object.at), what_(what), keys_(keys), report_(report) {
    for (const Json& key : object) {
      const size_t i = position(key.text);
      if (i == keys.size()) continue;
      if (values_[i]) {
        report.add("repeated-key", key.at, "{} is also on line {}; the last one counts",
                   quote(key.text), values_[i]->at.line);
      }
      values_[i] = &key.front();
    }
    for (const Json& key : object) {
      if (position(key.text) == keys.size()) report_stray(key);
    }
  }

  const Json* find(std::string_view key) const { return values_[position(key)]; }

  const Json* optional(std::string_view key, Type type) const {
    const Json* value = find(key);
    return value && expect(*value, type, key, report_) ? value : nullptr;
  }

  const Json* required(std::string_view key, Type type) const {
    if (!find(key)) {
      if (const Json* stray = misspelt_[position(key)]) {
        report_.refuse("missing-key", at_, "{} has no {}, only {}", what_, quote(key),
                       quote(stray->text));
      } else {
        report_.refuse("missing-key", at_, "{} has no {}", what_, quote(key));
      }
    }
    return optional(key, type);
  }

  /// For a key that CANN needs and ndops can do without.
  const Json* expected(std::string_view key) const {
    if (!find(key)) report_.add("missing-key", at_, "{} has no {}", what_, quote(key));
    return find(key);
  }

  std::string text(std::string_view key) const {
    const Json* value = required(key, Type::string);
    return std::string(value ? value->text : "");
  }

  /// The position of the key's value among `choices`.
  std::optional<size_t> choice(std::string_view key, Names choices) const {
    const Json* value = optional(key, Type::string);
    if (!value) return std::nullopt;
    const auto found = std::ranges::find(choices, value->text);
    if (found != choices.end()) return found - choices.begin();
    report_.refuse("bad-value", value->at, "unknown {} {}{}", key, quote(value->text),
                   advice(value->text, choices));
    return std::nullopt;
  }

 private:
  size_t position(std::string_view key) const {
    return std::ranges::find(keys_, key) - keys_.begin();
  }

  void report_stray(const Json& key) {
    const std::optional<std::string_view> meant = closest(key.text, keys_);
    if (meant && !find(*meant)) {
      misspelt_[position(*meant)] = &key;
      report_.add("misspelt-key", key.at, "unknown key {}{}", quote(key.text),
                  did_you_mean(*meant));
    } else {
      report_.add("unknown-key", key.at, "unknown key {} in {}", quote(key.text), what_);
    }
  }

  Position at_;
  std::string_view what_;
  Names keys_;
  Report& report_;
  std::array<const Json*, std::size(kTensorKeys)> values_ = {}, misspelt_ = {};
};

/// A list as "1,2", with any inner lists in brackets.
std::string list_text(const Json& list) {
  std::string text;
  for (const Json& item : list) {
    if (&item != &list.front()) text += ',';
    text += item.type == Type::array ? '[' + list_text(item) + ']' : std::string(item.text);
  }
  return text;
}

class Reader {
 public:
  explicit Reader(Report& report) : report_(report) {}

  void read_file(const Json& root, File& file) {
    if (!expect(root, Type::object, "a manifest", report_)) return;
    const Fields fields(root, "the manifest", kFileKeys, report_);
    file.op_type = fields.text("op_type");
    fields.choice("optional_input_mode", kPlaceholderModes);
    fields.choice("optional_output_mode", kPlaceholderModes);
    const Json* list = fields.required("op_list", Type::array);
    if (!list) return;
    if (list->empty()) report_.add("empty-manifest", list->at, "op_list has no entries");
    for (const Json& item : *list) {
      if (!expect(item, Type::object, "an entry", report_)) continue;
      const size_t refusals = report_.refusals();
      Entry entry = read_entry(item);
      if (report_.refusals() == refusals) file.entries.push_back(std::move(entry));
    }
  }

 private:
  /// Reads each item of an array that may be absent, as `read_item(item, position)`.
  template <class Item, class Read>
  void read_list(const Json* list, size_t limit, std::vector<Item>& items, Read read_item) {
    if (!list) return;
    const size_t size = list->size();
    if (size > limit) {
      return report_.refuse("limit", list->at, "a list of {} items; the limit is {}", size, limit);
    }
    items.reserve(size);
    for (const Json& item : *list) items.push_back(read_item(item, items.size()));
  }

  Entry read_entry(const Json& object) {
    const Fields fields(object, "the entry", kEntryKeys, report_);
    Entry entry{.bin_filename = fields.text("bin_filename"), .at = object.at};
    if (const Json* name = fields.find("bin_filename")) entry.at = name->at;
    if (const Json* key = fields.optional("simplified_key", Type::string)) {
      entry.simplified_key = key->text;
    }
    const auto slot = [&](const Json& item, size_t i) { return read_slot(item, i); };
    read_list(fields.required("inputs", Type::array), kMaxSlots, entry.inputs, slot);
    read_list(fields.required("outputs", Type::array), kMaxSlots, entry.outputs, slot);
    read_list(fields.optional("attrs", Type::array), kMaxSlots, entry.attrs,
              [&](const Json& item, size_t) { return read_attr(item); });
    return entry;
  }

  Slot read_slot(const Json& item, size_t position) {
    if (item.type == Type::null) return {.kind = Slot::Kind::null, .at = item.at};
    const bool wrapped = item.type == Type::array;
    if (wrapped && item.size() != 1) {
      report_.refuse("wrong-type", item.at, "a variadic slot must hold one tensor, not {}",
                     item.size());
      return {};
    }
    const Json& object = wrapped ? item.front() : item;
    if (!expect(object, Type::object, "a tensor", report_)) return {};
    Slot slot = read_tensor(object, position);
    if (slot.kind == Slot::Kind::dynamic && !wrapped) {
      report_.add("unwrapped-dynamic", slot.at, "dynamic tensor {} is not inside an array",
                  quote(slot.name));
    }
    if (wrapped && slot.kind == Slot::Kind::required) slot.kind = Slot::Kind::dynamic;
    return slot;
  }

  Slot read_tensor(const Json& object, size_t position) {
    const Fields fields(object, "the tensor", kTensorKeys, report_);
    Slot slot{.name = fields.text("name"), .at = object.at};
    if (const Json* index = fields.expected("index")) check_index(*index, position);
    if (const Json* dtype = fields.required("dtype", Type::string)) slot.dtype = read_dtype(*dtype);
    if (const Json* format = fields.required("format", Type::string)) {
      slot.format = read_format(*format);
    }
    if (const Json* shape = fields.required("shape", Type::array)) slot.rank = read_rank(*shape);
    slot.kind = static_cast<Slot::Kind>(fields.choice("paramType", kParamTypes).value_or(0));
    slot.format_match = static_cast<Slot::FormatMatch>(
        fields.choice("format_match_mode", kFormatModes).value_or(0));
    slot.by_width = fields.choice("dtype_match_mode", kDTypeModes).has_value();
    read_list(fields.optional("dtypeForBinQuery", Type::array), kMaxAliases, slot.dtype_aliases,
              [&](const Json& item, size_t) { return read_dtype(item); });
    read_list(fields.optional("formatForBinQuery", Type::array), kMaxAliases, slot.format_aliases,
              [&](const Json& item, size_t) { return read_format(item); });
    if (const Json* format = fields.find("ori_format")) read_format(*format);
    return slot;
  }

  void check_index(const Json& index, size_t position) {
    const std::string expected = std::to_string(position);
    if (index.type != Type::integer) {
      report_.add("index-type", index.at, "index is {}; write {}",
                  kTypeNames[static_cast<int>(index.type)], expected);
    }
    if (index.text != expected && to_number<int64_t>(index.text)) {
      report_.add("index-position", index.at, "index is {}, but the tensor is at position {}",
                  shown(index.text), expected);
    }
  }

  std::string read_dtype(const Json& value) {
    if (!expect(value, Type::string, "a dtype", report_)) return {};
    const std::string_view usual = usual_dtype(value.text);
    if (!is_cann_dtype(value.text) && report_.lists("unknown-dtype")) {
      report_.add("unknown-dtype", value.at, "unknown dtype {}{}", quote(value.text),
                  advice(usual, dtype_names()));
    }
    return std::string(usual);
  }

  std::string read_format(const Json& value) {
    if (!expect(value, Type::string, "a format", report_)) return {};
    if (const Set format = format_set(value.text)) return std::string(format_name(format));
    if (report_.lists("unknown-format")) {
      report_.add("unknown-format", value.at, "unknown format {}{}", quote(value.text),
                  advice(value.text, format_names()));
    }
    return std::string(value.text);
  }

  int read_rank(const Json& shape) {
    const size_t rank = shape.size();
    for (const Json& extent : shape) {
      if (!expect(extent, Type::integer, "an extent", report_)) break;
      if (extent.text == "-2" && rank == 1) return kAnyRank;
      if (extent.text.starts_with('-') && extent.text != "-1") {
        report_.refuse("bad-value", extent.at, "a shape is [-2], or has -1 for each axis; not {}",
                       shown('[' + list_text(shape) + ']'));
        break;
      }
    }
    return static_cast<int>(rank);
  }

  Attr read_attr(const Json& object) {
    if (!expect(object, Type::object, "an attribute", report_)) return {};
    const Fields fields(object, "the attribute", kAttrKeys, report_);
    Attr attr{.name = fields.text("name"), .at = object.at};
    if (const Json* type = fields.required("dtype", Type::string)) {
      attr.type = read_attr_type(*type);
    }
    if (fields.find("value_list") || fields.find("value_range")) return attr;
    const Json* value = fields.expected("value");
    if (!value || value->type == Type::null || value->text == "ALL") return attr;
    if (value->type == Type::object) {
      report_.refuse("wrong-type", value->at, "an attribute's value cannot be an object");
    } else if (value->type != Type::array) {
      attr.value = usual_attr_value(attr.type, value->text).value_or(std::string(value->text));
    } else if (!value->empty()) {
      attr.value = list_text(*value);
    }
    return attr;
  }

  std::string read_attr_type(const Json& value) {
    const std::string_view usual = usual_attr_type(value.text);
    if (usual != value.text) {
      report_.add("attr-dtype-spelling", value.at, "attribute dtype {} is usually spelt {}",
                  quote(value.text), quote(usual));
    } else if (std::ranges::count(attr_types(), usual) == 0) {
      report_.add("unknown-dtype", value.at, "unknown attribute dtype {}{}", quote(usual),
                  advice(usual, attr_types()));
    }
    return std::string(usual == "str" ? "string" : usual);
  }

  Report& report_;
};

}  // namespace

File read(std::string_view text, Report& report) {
  File file{.path = report.path()};
  if (text.size() > kMaxFileBytes) {
    report.refuse("limit", {}, "the file is larger than {} MiB", kMaxFileBytes >> 20);
    return file;
  }
  const Document document(text, report);
  if (document.root()) Reader(report).read_file(*document.root(), file);
  return file;
}

File parse(std::string_view text, std::string path) {
  Report report(std::move(path));
  return read(text, report);
}

}  // namespace ndops::manifest
