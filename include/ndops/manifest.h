#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ndops/catalogue.h"

// CANN kernel manifests (`*_binary.json`): what they hold, and how they restrict calls.
// docs/manifests.md has the format and the rules of matching.
namespace ndops {
namespace manifest {

inline constexpr size_t kMaxFileBytes = size_t{64} << 20;
inline constexpr int kMaxNesting = 64;
inline constexpr int kAnyRank = -1;

/// Both count from 1, the column in characters.
struct Position {
  uint32_t line = 1, column = 1;
};

/// An input or output. Dtypes and formats are text, as manifests know more of them than ndops.
struct Slot {
  enum class Kind : uint8_t { required, optional, dynamic, null };
  enum class FormatMatch : uint8_t { fixed, plain, any };

  std::string name;
  std::string dtype;  ///< Under its usual name: `float` reads as "float32".
  std::string format = "ND";
  std::vector<std::string> dtype_aliases, format_aliases;
  int rank = kAnyRank;
  Kind kind = Kind::required;
  FormatMatch format_match = FormatMatch::fixed;
  bool by_width = false;  ///< `DtypeByte`: any dtype of the same width matches.
  Position at;
};

struct Attr {
  std::string name;
  std::string type;  ///< Under its usual name: `listInt` reads as "list_int".
  /// As in "true", "0.5", "mean" or "1,2". Unset where the entry serves every value.
  std::optional<std::string> value;
  Position at;
};

/// One precompiled kernel.
struct Entry {
  std::string bin_filename;
  std::string simplified_key;
  std::vector<Slot> inputs, outputs;
  std::vector<Attr> attrs;
  Position at;
};

struct File {
  std::string path;
  std::string op_type;
  std::vector<Entry> entries;
};

/// Reads a manifest from memory; `path` names it in messages. The first fault that leaves its
/// meaning in doubt is an error that gives the line and column.
NDOPS_API File parse(std::string_view text, std::string path);

/// An entry as a call of the catalogue.
struct Support {
  std::string problem;  ///< Why ndops cannot run the entry. The rest holds only if this is empty.
  const Operator* op = nullptr;
  DType input = DType::float32;      ///< Of the first data input that is not a condition.
  std::optional<DType> other_input;  ///< Of the others, if that differs.
  DType output = DType::float32;
  int rank = kAnyRank;               ///< Of that first input.
  std::optional<DType> index_dtype;  ///< As in `Args`.
  std::optional<bool>
      flags[Args::kMaxFlags];  ///< As in `Args`; unset where the entry serves both values.
};
NDOPS_API Support support(const File& file, const Entry& entry);

class Index;

}  // namespace manifest

/// A set of manifests. It never changes, and copies share it.
class NDOPS_API Manifests {
 public:
  explicit Manifests(std::vector<manifest::File> files);

  /// Each path is a file, or a folder to search at any depth for `*_binary.json`.
  static Manifests load(std::span<const std::string> paths);
  static Manifests load(const std::string& path) { return load({&path, 1}); }
  /// Every signature of every operator that ndops has.
  static Manifests of_catalogue();

  std::span<const manifest::File> files() const;
  const manifest::Index& index() const { return *index_; }

 private:
  std::shared_ptr<const manifest::Index> index_;
};

/// Restricts the calls of every thread to the entries of `manifests`; `std::nullopt` allows the
/// whole catalogue. The default is `NDOPS_MANIFESTS`: paths with colons between them.
NDOPS_API void set_manifests(std::optional<Manifests> manifests);

/// What restricts this thread's calls: its latest scope, or else the setting of the process.
NDOPS_API std::optional<Manifests> get_manifests();

/// As `set_manifests`, but for the creating thread alone, and only while the scope lives.
/// Scopes may end in any order and on any thread.
class NDOPS_API ManifestScope {
 public:
  explicit ManifestScope(std::optional<Manifests> manifests);
  ~ManifestScope();
  ManifestScope(const ManifestScope&) = delete;
  ManifestScope& operator=(const ManifestScope&) = delete;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace ndops
