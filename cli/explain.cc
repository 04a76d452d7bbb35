#include <fmt/format.h>

#include "command.h"
#include "ndops/manifest_tools.h"

namespace ndops::cli {
namespace {

class Explain : public Command {
 public:
  Explain()
      : Command({.name = "explain",
                 .summary = "Say which entry of a manifest serves a call, or why none does",
                 .details =
                     "A tensor is NAME=DTYPE[:FORMAT][:RANK], and an attribute is NAME=VALUE.\n"
                     "What is left out matches anything. A miss gives status 1.\n\n"
                     "Examples:\n"
                     "  ndops explain reduce_max_binary.json x=float16 axes=int64 keep_dims=true\n"
                     "  ndops explain abs_binary.json x=complex64:NCHW:4 y=float32"}) {}

  std::vector<Option> options() override {
    return {{"MANIFEST", &path_, "A manifest file", "", true},
            {"ARGUMENT", &arguments_, "A tensor or an attribute of the call", "", true}};
  }

  Status run() override {
    const Manifests manifests = Manifests::load(path_);
    if (manifests.files().size() != 1) {
      throw UsageError(
          fmt::format("{} holds {} manifests; name one of them", path_, manifests.files().size()));
    }
    const manifest::Explanation verdict =
        as_usage([&] { return manifest::explain(manifests.files()[0], arguments_); });
    fmt::print("{}\n", verdict.text);
    return verdict.entry ? Status::done : Status::failed;
  }

 private:
  std::string path_;
  std::vector<std::string> arguments_;
} explain;

}  // namespace
}  // namespace ndops::cli
