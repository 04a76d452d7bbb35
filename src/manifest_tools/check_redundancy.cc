#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "manifest/match.h"
#include "manifest_tools/checks.h"

// Entries are compared as CANN compares them, by equal keys, which keeps the cost linear.
namespace ndops::manifest {
namespace {

/// Real files have one or two ways of placing DtypeByte; the cap bounds the work on any other.
constexpr size_t kMostPlacements = 16;

/// For each slot, inputs first, whether it is required and matches by width.
using Placement = std::vector<bool>;

Placement placement_of(const Entry& entry) {
  Placement placement;
  for (const auto* side : {&entry.inputs, &entry.outputs}) {
    for (const Slot& slot : *side) placement.push_back(slot.by_width && !is_optional(slot));
  }
  return placement;
}

bool includes(const Placement& wide, const Placement& narrow) {
  return std::ranges::equal(wide, narrow, std::greater_equal<>());
}

void append(std::string& key, std::string_view part) {
  key += std::to_string(part.size());
  key += ':';
  key += part;
}

void append(std::string& key, const Slot& slot, bool by_width) {
  const int bits = by_width ? width(dtype_set(slot.dtype)) : 0;
  append(key, bits ? std::to_string(bits) : slot.dtype);
  append(key, slot.format);
  append(key, std::to_string(slot.rank));
  for (const std::string& alias : slot.dtype_aliases) append(key, alias);
  for (const std::string& alias : slot.format_aliases) append(key, alias);
}

/// Each key extends the one before.
struct Keys {
  std::string required, tensors, all;

  Keys(const Entry& entry, const Placement& placement) {
    std::string optional;
    size_t i = 0;
    for (const auto* side : {&entry.inputs, &entry.outputs}) {
      for (const Slot& slot : *side) {
        if (is_optional(slot)) {
          append(optional, slot, slot.by_width);
        } else {
          append(required, slot, placement[i]);
        }
        required += placement[i++] ? '*' : ',';
      }
      required += '/';
    }
    all = tensors = required + optional + '/';
    for (const Attr& attr : entry.attrs) {
      all += ',';
      if (attr.value) append(all, *attr.value);
    }
  }
};

class FirstByKey {
 public:
  const Entry* find(const std::string& key) const {
    const auto found = entries_.find(key);
    return found == entries_.end() ? nullptr : found->second;
  }
  /// The earlier entry with that key, if there is one.
  const Entry* add(std::string key, const Entry& entry) {
    const auto [place, added] = entries_.try_emplace(std::move(key), &entry);
    return added ? nullptr : place->second;
  }

 private:
  std::unordered_map<std::string, const Entry*> entries_;
};

std::string mention(const Entry& entry) {
  return fmt::format("{} (line {})", quote(entry.bin_filename), entry.at.line);
}

class Signatures {
 public:
  void check(const Entry& entry, Report& report) {
    const Placement own = placement_of(entry);
    Keys keys(entry, own);
    const Entry* same = all_.add(std::move(keys.all), entry);
    const Entry* same_tensors = tensors_.add(std::move(keys.tensors), entry);
    const Entry* same_required = required_.add(std::move(keys.required), entry);
    for (const Placement& wider : placements_) {
      if (same || wider == own || !includes(wider, own)) continue;
      same = all_.find(Keys(entry, wider).all);
    }
    if (same && signature(*same) == signature(entry)) {
      report.add("duplicate-entry", entry.at, "{} has the same signature as {}",
                 quote(entry.bin_filename), mention(*same));
    } else if (same) {
      report.add("covered-entry", entry.at, "{} is redundant: {} serves its calls by DtypeByte",
                 quote(entry.bin_filename), mention(*same));
    } else if (same_tensors) {
      report.add("attrs-only", entry.at, "{} differs from {} only in attributes",
                 quote(entry.bin_filename), mention(*same_tensors));
    } else if (same_required) {
      report.add("optional-only", entry.at, "{} has the same required tensors as {}",
                 quote(entry.bin_filename), mention(*same_required));
    }
    if (placements_.size() < kMostPlacements && std::ranges::count(placements_, own) == 0) {
      placements_.push_back(own);
    }
  }

 private:
  FirstByKey required_, tensors_, all_;
  std::vector<Placement> placements_;
};

}  // namespace

void check_redundancy(const File& file, Report& report) {
  Signatures signatures;
  FirstByKey filenames, simplified_keys;
  for (const Entry& entry : file.entries) {
    if (const Entry* first = filenames.add(entry.bin_filename, entry)) {
      report.add("duplicate-filename", entry.at, "bin_filename {} is also on line {}",
                 quote(entry.bin_filename), first->at.line);
    }
    // A simplified key takes the place of the signature.
    if (entry.simplified_key.empty()) {
      signatures.check(entry, report);
    } else if (const Entry* first = simplified_keys.add(entry.simplified_key, entry)) {
      report.add("duplicate-simplified-key", entry.at, "{} has the same simplified_key as {}",
                 quote(entry.bin_filename), mention(*first));
    }
  }
}

}  // namespace ndops::manifest
