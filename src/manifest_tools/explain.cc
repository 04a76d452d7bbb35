#include <algorithm>
#include <deque>
#include <map>

#include "core/fail.h"
#include "manifest/describe.h"
#include "ndops/manifest_tools.h"

namespace ndops::manifest {
namespace {

constexpr size_t kMostNamesListed = 100;

/// Reads DTYPE[:FORMAT][:RANK]. A shape such as 64x128 may stand for its rank.
void read_tensor(std::string_view text, Given& given) {
  if (text == "null") return;
  const std::vector<std::string_view> parts = split(text, ':');
  given.dtype = dtype_set(usual_dtype(parts[0]));
  if (!given.dtype) {
    fail(Error::Kind::value, "{}: unknown dtype {}{}", shown(given.name), quote(parts[0]),
         advice(parts[0], dtype_names()));
  }
  for (std::string_view part : std::span(parts).subspan(1)) {
    if (const Set format = format_set(part)) {
      given.format = format;
    } else if (part.empty() || part.find_first_not_of("0123456789x") != part.npos) {
      fail(Error::Kind::value, "{}: {} is neither a rank nor a format{}", shown(given.name),
           quote(part), advice(part, format_names()));
    } else if (const auto axes = std::ranges::count(part, 'x')) {
      given.rank = static_cast<int>(axes) + 1;
    } else if (const auto rank = to_number<int>(part)) {
      given.rank = *rank;
    } else {
      fail(Error::Kind::value, "{}: rank {} is too large", shown(given.name), shown(part));
    }
  }
}

/// A call as a person typed it, in the names that one manifest uses.
class TypedCall {
 public:
  explicit TypedCall(const File& file) : op_type_(file.op_type) {
    for (const Entry& entry : file.entries) learn(entry.inputs, inputs_);
    for (const Entry& entry : file.entries) learn(entry.outputs, outputs_);
    for (const Entry& entry : file.entries) {
      for (const Attr& attr : entry.attrs) attr_types_.try_emplace(attr.name, attr.type);
    }
  }

  void add(std::string_view argument) {
    const size_t equals = argument.find('=');
    if (equals == argument.npos) {
      fail(Error::Kind::value, "expected NAME=DTYPE or NAME=VALUE, not {}", quote(argument));
    }
    const std::string_view name = argument.substr(0, equals), value = argument.substr(equals + 1);
    // An output may have an input's name; its second use then means the output.
    size_t earlier = uses_[name]++;
    if (const auto found = tensors_.find(name); found != tensors_.end()) {
      if (earlier < found->second.size()) return read_tensor(value, found->second[earlier].get());
      earlier -= found->second.size();
    }
    const auto type = attr_types_.find(name);
    if (type != attr_types_.end() && earlier == 0) return add_attr(name, type->second, value);
    if (uses_[name] > 1) fail(Error::Kind::value, "{} is given twice", shown(name));
    fail(Error::Kind::value, "{} has no input, output or attribute {}{}", shown(op_type_),
         quote(name), advice(name, names()));
  }

  Query get() const { return {inputs_, outputs_, attrs_}; }

 private:
  struct Place {
    std::vector<Given>* side;
    size_t position;

    Given& get() const { return (*side)[position]; }
    bool operator==(const Place&) const = default;
  };

  void learn(const std::vector<Slot>& slots, std::vector<Given>& side) {
    side.resize(std::max(side.size(), slots.size()));
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].kind == Slot::Kind::null) continue;
      if (side[i].name.empty()) side[i].name = slots[i].name;
      std::vector<Place>& places = tensors_[slots[i].name];
      if (std::ranges::count(places, Place{&side, i}) == 0) places.push_back({&side, i});
    }
  }

  void add_attr(std::string_view name, std::string_view type, std::string_view text) {
    if (is_list_type(type)) {
      const bool wrapped = text.starts_with('[') && text.ends_with(']');
      attrs_.push_back({name, {}, list_length(wrapped ? text.substr(1, text.size() - 2) : text)});
    } else if (std::optional<std::string> value = usual_attr_value(type, text)) {
      attrs_.push_back({name, values_.emplace_back(std::move(*value))});
    } else if (type == "int" && find_dtype(text) && outputs_.size() == 1) {
      // Cast's `dtype=int8` is another way to say `y=int8`.
      if (!outputs_[0].dtype) read_tensor(text, outputs_[0]);
    } else {
      fail(Error::Kind::value, "{}: {} is not of type {}", shown(name), quote(text), type);
    }
  }

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all;
    for (const auto& [name, places] : tensors_) all.push_back(name);
    for (const auto& [name, type] : attr_types_) all.push_back(name);
    all.resize(std::min(all.size(), kMostNamesListed));
    return all;
  }

  std::string_view op_type_;
  std::map<std::string_view, std::vector<Place>> tensors_;
  std::map<std::string_view, std::string_view> attr_types_;
  std::map<std::string_view, size_t> uses_;
  std::vector<Given> inputs_, outputs_;
  std::vector<GivenAttr> attrs_;
  std::deque<std::string> values_;  ///< What `attrs_` points to.
};

}  // namespace

Explanation explain(const File& file, std::span<const std::string> arguments) {
  if (file.entries.empty()) return {nullptr, describe_miss(file.op_type, {}, {})};
  TypedCall call(file);
  for (const std::string& argument : arguments) call.add(argument);
  std::vector<Candidate> candidates;
  for (const Entry& entry : file.entries) candidates.emplace_back(file, entry);
  const Match match = best_match(candidates, call.get());
  if (!match.candidate) return {nullptr, describe_miss(file.op_type, candidates, call.get())};
  return {match.candidate->entry, describe_hit(match, call.get())};
}

}  // namespace ndops::manifest
