#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ndops/manifest.h"

// For people who write manifests, of any operator: lint, explain and export. Messages show a
// manifest's text with its control characters escaped.
namespace ndops::manifest {

enum class Severity : uint8_t { note, warning, error };
NDOPS_API std::string_view name(Severity severity);

struct Rule {
  std::string_view name;
  Severity severity;
  std::string_view summary;
};
NDOPS_API std::span<const Rule> rules();

struct Finding {
  std::string path;
  Position at;
  const Rule* rule;
  std::string message;
};

struct LintResult {
  size_t files = 0;
  std::vector<Finding> findings;  ///< By file, then by position.
};

/// Checks files, and the manifests in folders, with every rule but those named in `disabled`.
/// What cannot be read is a finding too; only the name of an unknown rule is an error.
NDOPS_API LintResult lint(std::span<const std::string> paths,
                          std::span<const std::string> disabled = {});

/// As `lint`, for one manifest in memory.
NDOPS_API std::vector<Finding> lint_text(std::string_view text, const std::string& path);

struct Explanation {
  const Entry* entry;  ///< The one that serves the call; null if none does.
  std::string text;    ///< Some lines for a person to read.
};

/// Matches a call as dispatch would. Each argument is `NAME=DTYPE[:FORMAT][:RANK]` or `NAME=null`
/// for a tensor, and `NAME=VALUE` for an attribute. One that is malformed or unknown is an error.
NDOPS_API Explanation explain(const File& file, std::span<const std::string> arguments);

/// As in "x=float16 axes=int32 -> y=float16".
NDOPS_API std::string signature(const Entry& entry);

/// The operator that has exactly this name or synonym, or null.
NDOPS_API const Operator* operator_of(std::string_view op_type);

/// The manifest of every signature that `op` has. Its `path` is the usual file name.
NDOPS_API File manifest_of(const Operator& op);

/// `manifest_of(op)` as the text of a file.
NDOPS_API std::string export_json(const Operator& op);

}  // namespace ndops::manifest
