#pragma once

#include <compare>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "manifest/vocabulary.h"
#include "ndops/manifest.h"

// The one matcher, for dispatch and for `explain`.
namespace ndops::manifest {

/// A tensor of a call. By default it was left out, which any slot accepts.
struct Given {
  std::string_view name;
  Set dtype = 0;
  Set second_choice = 0;  ///< Dtypes that would do as well.
  Set format = kND;
  int rank = kAnyRank;
};

struct GivenAttr {
  std::string_view name;
  std::string_view value;  ///< Of a scalar, as `usual_attr_value` spells it.
  size_t length = 0;       ///< Of a list.
};

/// A call. Tensors go by position, attributes by name.
struct Query {
  std::span<const Given> inputs, outputs;
  std::span<const GivenAttr> attrs;
};

/// A slot, with its names turned into sets.
struct Pattern {
  explicit Pattern(const Slot& slot);

  Set dtype, format;
  Set relaxed_dtypes, relaxed_formats;  ///< What the match modes let through.
  std::vector<Set> dtype_aliases, format_aliases;
  const Slot* slot;
};

struct Candidate {
  Candidate(const File& file, const Entry& entry);

  std::vector<Pattern> inputs, outputs;
  /// Key 0 is the entry's own dtypes and formats; key k takes item k - 1 of each alias list.
  size_t keys = 1;
  /// The dtypes that the first input can have, which rules most entries out in one test.
  Set first_dtypes = kEverything;
  const File* file;
  const Entry* entry;
};

/// Whether a slot takes a tensor, or the first test that fails.
enum class Fit : uint8_t { fits, wrong_dtype, wrong_format, wrong_rank };
Fit fit(const Pattern& pattern, const Given& given, size_t key);

/// Whether a slot's tensor only breaks ties.
inline bool is_optional(const Slot& slot) {
  return slot.kind == Slot::Kind::optional || slot.kind == Slot::Kind::null;
}

bool agrees(const Attr& attr, const GivenAttr& given);
/// The items in a list such as "1,2" or "[1,2],[3]".
size_t list_length(std::string_view text);

/// Lower is better, and the fields count in their order.
struct Score {
  int misses = 0;         ///< Required tensors that do not fit. The entry serves only with none.
  int relaxed = 0;        ///< Their dtypes and formats that fit by a match mode or an alias.
  int open_ranks = 0;     ///< Their ranks that fit by `[-2]`.
  int disagreements = 0;  ///< Optional tensors and attribute values that differ.
  int open_attrs = 0;     ///< Attributes of the call for which the entry has no value.
  auto operator<=>(const Score&) const = default;
};

struct Match {
  const Candidate* candidate = nullptr;
  size_t key = 0;
  Score score;
};

/// How near the candidate's best key comes.
Match measure(const Candidate& candidate, const Query& query);

/// The first of the best candidates that serve the call, if any does. It allocates nothing.
Match best_match(std::span<const Candidate> candidates, const Query& query);

/// Files, with the entries of each operator ready to match.
class Index {
 public:
  explicit Index(std::vector<File> files);
  Index(const Index&) = delete;
  Index& operator=(const Index&) = delete;

  std::span<const File> files() const { return files_; }
  /// Null if no file is for that operator.
  const std::vector<Candidate>* find(std::string_view op_type) const;

 private:
  std::vector<File> files_;
  std::map<std::string_view, std::vector<Candidate>> by_operator_;
};

}  // namespace ndops::manifest
