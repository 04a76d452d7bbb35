#include "manifest/describe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "ndops/manifest_tools.h"

namespace ndops::manifest {
namespace {

constexpr size_t kNearest = 3;
constexpr size_t kMostChoices = 40;

std::string tensor_text(std::string_view name, std::string_view dtype, std::string_view format,
                        int rank) {
  std::string text = shown(name) + '=' + shown(dtype);
  if (format != "ND") text += ':' + shown(format);
  if (rank != kAnyRank) text += ':' + std::to_string(rank);
  return text;
}

std::string slot_text(const Slot& slot) {
  if (slot.kind == Slot::Kind::null) return "null";
  std::string text = tensor_text(slot.name, slot.dtype, slot.format, slot.rank);
  if (slot.by_width) text += '*';
  if (slot.kind == Slot::Kind::dynamic) text += "...";
  return slot.kind == Slot::Kind::optional ? '[' + text + ']' : text;
}

/// Ranks are left out: they seldom matter, and the cause names one that does.
std::string call_text(const Query& query) {
  std::string text;
  const auto add = [&](std::span<const Given> tensors, std::string_view lead) {
    for (const Given& given : tensors) {
      if (!given.dtype) continue;
      text += std::exchange(lead, " ");
      text += tensor_text(given.name, dtype_name(given.dtype), format_name(given.format), kAnyRank);
    }
  };
  add(query.inputs, " ");
  add(query.outputs, " -> ");
  return text.empty() ? " this call" : text;
}

/// A tensor of the call beside its slot in one entry.
struct Pair {
  const Given& given;
  const Pattern& pattern;
  Fit fit;
  bool is_output;

  const Slot& slot() const { return *pattern.slot; }
  bool misses() const { return given.dtype && fit != Fit::fits && !is_optional(slot()); }
};

std::vector<Pair> pairs(const Match& match, const Query& query) {
  std::vector<Pair> result;
  const auto add = [&](std::span<const Given> tensors, std::span<const Pattern> slots, bool out) {
    for (size_t i = 0; i < std::min(tensors.size(), slots.size()); ++i) {
      result.push_back({tensors[i], slots[i], fit(slots[i], tensors[i], match.key), out});
    }
  };
  add(query.inputs, match.candidate->inputs, false);
  add(query.outputs, match.candidate->outputs, true);
  return result;
}

/// What the call has and what the slot wants, in the respect in which they differ.
std::pair<std::string, std::string> contrast(const Pair& pair) {
  const Slot& slot = pair.slot();
  if (pair.fit == Fit::wrong_rank) {
    return {fmt::format("of rank {}", pair.given.rank), fmt::format("rank {}", slot.rank)};
  }
  if (pair.fit == Fit::wrong_format) {
    return {fmt::format("in format {}", format_name(pair.given.format)), shown(slot.format)};
  }
  return {std::string(dtype_name(pair.given.dtype)),
          slot.by_width ? fmt::format("any dtype of {} bits", width(pair.pattern.dtype))
                        : shown(slot.dtype)};
}

std::string entry_line(const Candidate& candidate) {
  return fmt::format("{} ({}:{})", shown(candidate.entry->bin_filename),
                     shown(candidate.file->path), candidate.entry->at.line);
}

/// An entry that does not serve the call, and how far off it is.
struct Near {
  Match match;
  std::vector<Pair> tensors;
  bool castable = true;  ///< Lossless casts of inputs would make it serve.
  int distance = 0;

  Near(const Candidate& candidate, const Query& query)
      : match(measure(candidate, query)), tensors(pairs(match, query)) {
    int cast_inputs = 0, cast_outputs = 0;
    for (const Pair& pair : tensors) {
      if (!pair.misses() || pair.fit != Fit::wrong_dtype) continue;
      const Set from = pair.given.dtype, to = pair.pattern.dtype;
      distance += std::abs(width(to) - width(from)) + (same_family(from, to) ? 0 : 128);
      Given cast = pair.given;
      cast.dtype = to;
      if (is_lossless(from, to) && fit(pair.pattern, cast, match.key) == Fit::fits) {
        ++(pair.is_output ? cast_outputs : cast_inputs);
      }
    }
    castable = cast_inputs > 0 && cast_inputs + cast_outputs == match.score.misses;
  }

  auto order() const { return std::tuple(match.score.misses, !castable, distance, match.score); }
};

/// Blames the first tensor that fails after those before it have narrowed the entries down.
std::string cause(std::span<const Near> entries, const Query& query) {
  std::vector<const Near*> left;
  for (const Near& near : entries) left.push_back(&near);
  std::vector<std::string> narrowed_by;
  for (const auto side : {query.inputs, query.outputs}) {
    for (const Given& given : side) {
      std::vector<const Pair*> failures;
      const auto fails = [&](const Near* near) {
        const auto pair = std::ranges::find_if(
            near->tensors, [&](const Pair& p) { return &p.given == &given && p.misses(); });
        if (pair != near->tensors.end()) failures.push_back(&*pair);
        return pair != near->tensors.end();
      };
      if (std::erase_if(left, fails) == 0) continue;
      if (!left.empty()) {
        narrowed_by.push_back(shown(given.name));
        continue;
      }
      // An entry that fails on rank took the dtype and format, so it tells the most.
      const Pair& furthest = **std::ranges::max_element(failures, {}, &Pair::fit);
      std::vector<std::string> choices;
      for (const Pair* pair : failures) {
        if (pair->fit != furthest.fit || choices.size() == kMostChoices) continue;
        std::string choice = contrast(*pair).second;
        if (std::ranges::count(choices, choice) == 0) choices.push_back(std::move(choice));
      }
      return fmt::format("{} is {}, but {}the entries take {}", shown(given.name),
                         contrast(furthest).first,
                         narrowed_by.empty() ? "" : "with this " + join(narrowed_by, " and ") + ' ',
                         join(choices, " or "));
    }
  }
  const Entry& entry = *left.front()->match.candidate->entry;
  return fmt::format("the call has {} inputs and {} outputs, but the entry that fits has {} and {}",
                     query.inputs.size(), query.outputs.size(), entry.inputs.size(),
                     entry.outputs.size());
}

std::string cast_advice(const Near& near) {
  std::vector<std::string> casts;
  std::string results;
  for (const Pair& pair : near.tensors) {
    if (!pair.misses()) continue;
    const std::string name = shown(pair.given.name);
    if (pair.is_output) {
      results += fmt::format("; {} is then {}", name, pair.slot().dtype);
    } else {
      casts.push_back(fmt::format("{} to {}", name, pair.slot().dtype));
    }
  }
  return fmt::format("a lossless cast of {} would match {}{}", join(casts, " and "),
                     shown(near.match.candidate->entry->bin_filename), results);
}

/// Why a slot that is not the call's tensor serves all the same; empty if it is that tensor.
std::string remark(const Pair& pair) {
  const Slot& slot = pair.slot();
  const std::string name = shown(pair.given.name);
  if (!pair.given.dtype) {
    if (pair.is_output || is_optional(slot)) return {};
    return fmt::format("{} was not given; this entry takes {}", name, shown(slot.dtype));
  }
  if (pair.fit != Fit::fits) {
    return fmt::format("{} differs from the entry's, but optional tensors only break ties", name);
  }
  if (slot.by_width && pair.given.dtype != pair.pattern.dtype) {
    return fmt::format("{} matches by its width (DtypeByte)", name);
  }
  if (pair.given.format != kND && (pair.given.format & pair.pattern.relaxed_formats)) {
    return fmt::format("{} in {} counts as ND", name, format_name(pair.given.format));
  }
  return {};
}

}  // namespace

std::string signature(const Entry& entry) {
  std::string text;
  for (const Slot& slot : entry.inputs) text += slot_text(slot) + ' ';
  for (const Attr& attr : entry.attrs) {
    if (attr.value) text += shown(attr.name) + '=' + shown(*attr.value) + ' ';
  }
  text += "->";
  for (const Slot& slot : entry.outputs) text += ' ' + slot_text(slot);
  return text;
}

std::string describe_hit(const Match& match, const Query& query) {
  const Entry& entry = *match.candidate->entry;
  std::string text = entry_line(*match.candidate) + "\n  " + signature(entry);
  const auto note = [&](const std::string& line) {
    if (!line.empty()) text += "\n  note: " + line;
  };
  for (const Pair& pair : pairs(match, query)) note(remark(pair));
  if (match.key > 0) {
    note(fmt::format("the call matches item {} of the alias lists", match.key - 1));
  }
  for (const GivenAttr& given : query.attrs) {
    for (const Attr& attr : entry.attrs) {
      if (attr.name != given.name || agrees(attr, given)) continue;
      note(shown(attr.name) + " differs from the entry's, but attributes only break ties");
    }
  }
  if (!entry.simplified_key.empty()) {
    note("the entry has a simplified_key, so on a device the operator's own code chooses");
  }
  return text;
}

std::string describe_miss(std::string_view op_type, std::span<const Candidate> candidates,
                          const Query& query) {
  std::string text =
      fmt::format("{}: no manifest entry serves{}: ", shown(op_type), call_text(query));
  if (candidates.empty()) return text + "the manifest has no entries";

  std::vector<Near> entries;
  for (const Candidate& candidate : candidates) entries.emplace_back(candidate, query);
  text += cause(entries, query) + "\nnearest entries:";

  std::vector<const Near*> ranked;
  ranked.reserve(entries.size());
  for (const Near& near : entries) ranked.push_back(&near);
  std::ranges::stable_sort(ranked, {}, &Near::order);
  for (const Near* near : std::span(ranked).first(std::min(kNearest, ranked.size()))) {
    const Candidate& candidate = *near->match.candidate;
    text += fmt::format("\n  {}  {}", signature(*candidate.entry), entry_line(candidate));
  }
  const auto castable = std::ranges::find_if(ranked, &Near::castable);
  if (castable != ranked.end()) text += '\n' + cast_advice(**castable);
  return text;
}

}  // namespace ndops::manifest
