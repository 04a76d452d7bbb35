#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <cmath>
#include <filesystem>

#include "absmax_scan.h"
#include "command.h"
#include "core/fail.h"
#include "ndops/manifest.h"
#include "text.h"
#include "values.h"

namespace ndops::cli {
namespace {

constexpr const char* kDetails =
    R"(The report has each tensor's largest magnitude; -o saves the values per axis or block. NaN or inf
gives status 1. A pattern is a part of a name, or with * ? [ ] a glob for all of it.

Examples:
  ndops absmax model.safetensors
  ndops absmax model/ --filter '*.mlp.*' --block 128x128 -o scales.safetensors)";

bool matches_any(const std::string& name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return name.find(pattern) != std::string::npos ||
           fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

struct Line {
  const io::StoredTensor* tensor;
  Magnitude largest;

  double value() const {
    return std::visit([](auto number) { return static_cast<double>(number); }, largest);
  }
  std::string_view flag() const {
    if (std::isnan(value())) return "nan";
    if (std::isinf(value())) return "inf";
    return count(tensor->shape) == 0 ? "empty" : value() == 0 ? "zero" : "";
  }
  /// The shortest text that reads back as the same float64 or integer.
  std::string exact() const {
    if (std::isnan(value())) return "nan";
    return std::visit([](auto number) { return fmt::format("{}", number); }, largest);
  }
  std::string brief() const {
    return largest.index() == 0 || std::isnan(value()) ? exact() : fmt::format("{:.7g}", value());
  }
};

class Absmax : public Command {
 public:
  Absmax()
      : Command({.name = "absmax",
                 .summary = "Find the largest magnitudes, NaN and inf in a safetensors checkpoint",
                 .details = kDetails,
                 .takes_threads = true}) {}

  std::vector<Option> options() override {
    return {
        {"CHECKPOINT", &path_, "A safetensors file, a shard index, or their folder", "", true},
        {"--axes", &axes_, "Reduce only these axes, such as -1 or 0,2", "LIST"},
        {"--block", &block_, "Reduce blocks of the last two axes, such as 1x32", "RxC"},
        {"--filter", &filters_, "Take only the tensors that match; may be repeated", "PATTERN"},
        {"--exclude", &excludes_, "Leave out the tensors that match; may be repeated", "PATTERN"},
        {"-o,--output", &output_, "Save the results as safetensors, under the same names", "FILE"},
        {"--json", &json_, "Print the report as JSON"}};
  }

  Status run() override {
    const ManifestScope whole_catalogue(std::nullopt);  // No chip is the target here.
    parse_grouping();
    io::Checkpoint checkpoint(path_);
    select(checkpoint);
    std::optional<io::SafetensorsOutput> output;
    if (!output_.empty()) open_output(checkpoint, output);
    scan(checkpoint, output);
    if (output) output->commit();

    std::FILE* stream = output && output->is_standard_output() ? stderr : stdout;
    json_ ? print_json(stream) : print_report(stream);
    return flagged("nan") + flagged("inf") == 0 ? Status::done : Status::failed;
  }

 private:
  void parse_grouping() {
    if (!axes_.empty() && !block_.empty()) throw UsageError("give --axes or --block, not both");
    if (!axes_.empty()) grouping_.axes = parse_list("--axes", axes_);
    if (!block_.empty()) grouping_.block = parse_list("--block", block_, "x,");
    if (grouping_.axes && grouping_.axes->empty()) throw UsageError("--axes: expected an axis");
    as_usage([&] { grouping_.check(); });
  }

  void select(const io::Checkpoint& checkpoint) {
    for (const io::StoredTensor& tensor : checkpoint.tensors()) {
      if (!filters_.empty() && !matches_any(tensor.name, filters_)) continue;
      if (matches_any(tensor.name, excludes_)) continue;
      try {
        tensor.dtype();
      } catch (const Error& error) {
        fail(error.kind(), "{}: {}; --exclude leaves it out", checkpoint.files()[tensor.shard],
             error.what());
      }
      lines_.push_back({&tensor});
    }
    if (lines_.empty() && !checkpoint.tensors().empty()) {
      fail(Error::Kind::value, "the patterns leave none of the {} tensors of {}, such as {:?}",
           checkpoint.tensors().size(), path_, checkpoint.tensors()[0].name);
    }
  }

  void open_output(const io::Checkpoint& checkpoint, std::optional<io::SafetensorsOutput>& output) {
    for (const std::string& file : checkpoint.files()) {
      if (std::error_code absent; std::filesystem::equivalent(file, output_, absent)) {
        throw UsageError(fmt::format("-o: {} is part of the checkpoint, and would be lost", file));
      }
    }
    output.emplace(output_, lines_.size(), [&](size_t i) {
      const AbsmaxScan scan(*lines_[i].tensor, grouping_);
      return io::SafetensorsOutput::Entry{lines_[i].tensor->name, scan.dtype(), scan.shape()};
    });
  }

  void scan(io::Checkpoint& checkpoint, std::optional<io::SafetensorsOutput>& output) {
    for (const Line& line : lines_) bytes_ += line.tensor->end - line.tensor->begin;
    Progress progress(bytes_);
    for (size_t i = 0; i < lines_.size(); ++i) {
      lines_[i].largest =
          AbsmaxScan(*lines_[i].tensor, grouping_).run(checkpoint, output, i, progress);
    }
  }

  int64_t flagged(std::string_view flag) const {
    return std::ranges::count(lines_, flag, &Line::flag);
  }

  Row report_row(const Line& line) const {
    const io::StoredTensor& tensor = *line.tensor;
    Row row = {tensor.name, std::string(name(tensor.dtype())), to_string(tensor.shape),
               line.brief()};
    if (!grouping_.is_whole()) {
      const AbsmaxScan scan(tensor, grouping_);
      row.push_back(scan.rank_too_low() ? "one value: rank too low" : to_string(scan.shape()));
    }
    const std::string_view flag = line.flag();
    row.emplace_back(flag == "nan" ? "NaN" : flag == "zero" ? "all zero" : flag);
    return row;
  }

  void print_report(std::FILE* stream) const {
    Row heading = {"tensor", "dtype", "shape", "absmax"};
    if (!grouping_.is_whole()) heading.emplace_back("result");
    const auto row_at = [&](size_t i) { return i == 0 ? heading : report_row(lines_[i - 1]); };
    print_table(lines_.size() + 1, row_at, "lllr", stream);
    fmt::print(stream, "{} tensor{}, {:.1f} MB: {} with NaN, {} with inf, {} all zero\n",
               lines_.size(), lines_.size() == 1 ? "" : "s", double(bytes_) / 1e6, flagged("nan"),
               flagged("inf"), flagged("zero"));
  }

  // Row by row: a document of 400,000 tensors would take more memory than the scan.
  void print_json(std::FILE* stream) const {
    fmt::print(stream, "{{\"tensors\": [");
    for (const Line& line : lines_) {
      const io::StoredTensor& tensor = *line.tensor;
      const AbsmaxScan scan(tensor, grouping_);
      fmt::print(stream,
                 "{}\n  "
                 R"({{"name": {}, "dtype": "{}", "shape": [{}], "absmax": {}, "flag": {}, )"
                 R"("result_shape": [{}], "rank_too_low": {}}})",
                 &line == lines_.data() ? "" : ",", json_string(tensor.name), name(tensor.dtype()),
                 fmt::join(tensor.shape, ", "), std::isfinite(line.value()) ? line.exact() : "null",
                 line.flag().empty() ? "null" : json_string(line.flag()),
                 fmt::join(scan.shape(), ", "), scan.rank_too_low());
    }
    fmt::print(stream, "\n], \"bytes\": {}, \"nan\": {}, \"inf\": {}, \"zero\": {}}}\n", bytes_,
               flagged("nan"), flagged("inf"), flagged("zero"));
  }

  std::string path_, axes_, block_, output_;
  std::vector<std::string> filters_, excludes_;
  bool json_ = false;

  Grouping grouping_;
  std::vector<Line> lines_;
  int64_t bytes_ = 0;
} absmax;

}  // namespace
}  // namespace ndops::cli
