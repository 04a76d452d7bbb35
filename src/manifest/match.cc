#include "manifest/match.h"

#include <algorithm>
#include <limits>

namespace ndops {
namespace manifest {
namespace {

Set pick(Set own, const std::vector<Set>& aliases, size_t key) {
  return key > 0 && key <= aliases.size() ? aliases[key - 1] : own;
}

/// Adds one side of a call to `score`. Gives up, with false, past `most_misses`.
[[gnu::always_inline]] inline bool add_tensors(std::span<const Pattern> patterns,
                                               std::span<const Given> tensors, size_t key,
                                               int most_misses, Score& score) {
  const size_t common = std::min(patterns.size(), tensors.size());
  for (size_t i = 0; i < common; ++i) {
    const Pattern& pattern = patterns[i];
    const Given& given = tensors[i];
    const Slot& slot = *pattern.slot;
    if (!given.dtype) {
      score.disagreements += slot.kind == Slot::Kind::optional;
      continue;
    }
    if (fit(pattern, given, key) == Fit::fits) {
      if (is_optional(slot)) continue;
      score.relaxed += !(pattern.dtype & given.dtype) + !(pattern.format & given.format);
      score.open_ranks += given.rank != kAnyRank && slot.rank == kAnyRank;
    } else if (is_optional(slot)) {
      ++score.disagreements;
    } else if (++score.misses > most_misses) {
      return false;
    }
  }
  for (const Pattern& extra : patterns.subspan(common)) score.misses += !is_optional(*extra.slot);
  for (const Given& extra : tensors.subspan(common)) score.misses += extra.dtype != 0;
  return score.misses <= most_misses;
}

void add_attrs(std::span<const Attr> attrs, std::span<const GivenAttr> givens, Score& score) {
  for (const GivenAttr& given : givens) {
    const auto attr = std::ranges::find_if(
        attrs, [&](const Attr& a) { return a.value.has_value() && a.name == given.name; });
    if (attr == attrs.end()) {
      ++score.open_attrs;
    } else {
      score.disagreements += !agrees(*attr, given);
    }
  }
}

Match search(std::span<const Candidate> candidates, const Query& query, int most_misses) {
  const Given first = query.inputs.empty() || most_misses > 0 ? Given() : query.inputs[0];
  const Set wanted = first.dtype | first.second_choice;
  Match best;
  for (const Candidate& candidate : candidates) {
    if (wanted && !(candidate.first_dtypes & wanted)) continue;
    for (size_t key = 0; key < candidate.keys; ++key) {
      Score score;
      if (!add_tensors(candidate.inputs, query.inputs, key, most_misses, score) ||
          !add_tensors(candidate.outputs, query.outputs, key, most_misses, score)) {
        continue;
      }
      add_attrs(candidate.entry->attrs, query.attrs, score);
      if (!best.candidate || score < best.score) best = {&candidate, key, score};
    }
  }
  return best;
}

}  // namespace

Pattern::Pattern(const Slot& slot)
    : dtype(dtype_set(slot.dtype)),
      format(format_set(slot.format)),
      relaxed_dtypes(slot.by_width ? same_width(dtype) : 0),
      relaxed_formats(format == kND ? formats_read_as_nd(slot.format_match) : 0),
      slot(&slot) {
  // A match mode overrides the alias list.
  if (!slot.by_width) {
    for (const std::string& alias : slot.dtype_aliases) dtype_aliases.push_back(dtype_set(alias));
  }
  if (slot.format_match == Slot::FormatMatch::fixed) {
    for (const std::string& name : slot.format_aliases) format_aliases.push_back(format_set(name));
  }
}

Candidate::Candidate(const File& file, const Entry& entry)
    : inputs(entry.inputs.begin(), entry.inputs.end()),
      outputs(entry.outputs.begin(), entry.outputs.end()),
      file(&file),
      entry(&entry) {
  for (const auto* side : {&inputs, &outputs}) {
    for (const Pattern& p : *side) {
      keys = std::max({keys, p.dtype_aliases.size() + 1, p.format_aliases.size() + 1});
    }
  }
  if (keys == 1 && !inputs.empty() && !is_optional(*inputs[0].slot)) {
    first_dtypes = inputs[0].dtype | inputs[0].relaxed_dtypes;
  }
}

Fit fit(const Pattern& pattern, const Given& given, size_t key) {
  const Set dtype = pick(pattern.dtype, pattern.dtype_aliases, key);
  if (!((dtype | pattern.relaxed_dtypes) & (given.dtype | given.second_choice))) {
    return Fit::wrong_dtype;
  }
  const Set format = pick(pattern.format, pattern.format_aliases, key);
  if (!((format | pattern.relaxed_formats) & given.format)) return Fit::wrong_format;
  const int rank = pattern.slot->rank;
  return rank == kAnyRank || given.rank == kAnyRank || given.rank == rank ? Fit::fits
                                                                          : Fit::wrong_rank;
}

size_t list_length(std::string_view text) {
  size_t length = !text.empty();
  int depth = 0;
  for (char c : text) {
    depth += (c == '[') - (c == ']');
    length += c == ',' && depth == 0;
  }
  return length;
}

bool agrees(const Attr& attr, const GivenAttr& given) {
  if (!attr.value) return true;
  return is_list_type(attr.type) ? list_length(*attr.value) == given.length
                                 : *attr.value == given.value;
}

Match measure(const Candidate& candidate, const Query& query) {
  return search({&candidate, 1}, query, std::numeric_limits<int>::max());
}

Match best_match(std::span<const Candidate> candidates, const Query& query) {
  return search(candidates, query, 0);
}

Index::Index(std::vector<File> files) : files_(std::move(files)) {
  for (const File& file : files_) {
    std::vector<Candidate>& candidates = by_operator_[file.op_type];
    for (const Entry& entry : file.entries) candidates.emplace_back(file, entry);
  }
}

const std::vector<Candidate>* Index::find(std::string_view op_type) const {
  const auto found = by_operator_.find(op_type);
  return found == by_operator_.end() ? nullptr : &found->second;
}

}  // namespace manifest

Manifests::Manifests(std::vector<manifest::File> files)
    : index_(std::make_shared<manifest::Index>(std::move(files))) {}

std::span<const manifest::File> Manifests::files() const { return index_->files(); }

}  // namespace ndops
