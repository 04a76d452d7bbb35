#include <fmt/format.h>

#include <deque>
#include <filesystem>

#include "command.h"
#include "core/fail.h"
#include "ndops/io.h"
#include "ndops/manifest_tools.h"
#include "text.h"

namespace ndops::cli {
namespace {

namespace fs = std::filesystem;

bool holds(const std::string& path, std::string_view text) {
  std::error_code no_size;
  if (fs::file_size(path, no_size) != text.size()) return false;
  const Tensor bytes = io::read_raw(path, DType::uint8, {static_cast<int64_t>(text.size())});
  return std::string_view(static_cast<const char*>(bytes.data), text.size()) == text;
}

class Export : public Command {
 public:
  Export()
      : Command({.name = "export",
                 .summary = "Write the catalogue as manifests, one for each operator",
                 .details = "Example:\n  ndops export manifests"}) {}

  std::vector<Option> options() override {
    return {{"DIR", &folder_, "The folder to write to; it is made if need be", "", true},
            {"--force", &force_, "Replace manifests of the same name that differ"}};
  }

  Status run() override {
    std::error_code error;
    fs::create_directories(folder_, error);
    if (error) fail(Error::Kind::file, "cannot make the folder {}: {}", folder_, error.message());

    // No file is replaced until all are written.
    std::deque<io::OutputFile> outputs;
    std::vector<Row> rows;
    for (const Operator* op : catalogue()) {
      const manifest::File file = manifest::manifest_of(*op);
      const std::string path = fs::path(folder_) / file.path, text = manifest::export_json(*op);
      // CANN names its own files this way, so what is there may be someone's work.
      if (!force_ && fs::exists(path) && !holds(path, text)) {
        fail(Error::Kind::file, "{} exists and differs; --force replaces it", path);
      }
      outputs.emplace_back(path, text.size()).write(0, text);
      rows.push_back({path, fmt::format("{} entries", file.entries.size())});
    }
    for (io::OutputFile& output : outputs) output.commit();
    print_table(rows, "lr");
    return Status::done;
  }

 private:
  std::string folder_;
  bool force_ = false;
} export_command;

}  // namespace
}  // namespace ndops::cli
