#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <set>

#include "command.h"
#include "ndops/cuda.h"
#include "ndops/io.h"
#include "ndops/ops.h"
#include "operands.h"
#include "text.h"
#include "values.h"

namespace ndops::cli {
namespace {

constexpr const char* kDetails = R"(Values:
  a tensor   FILE.npy, FILE.npy:DTYPE for a type that NumPy lacks, or raw FILE:DTYPE:SHAPE;
             or a number, which takes the dtype of the other tensors
  indices    a list such as 0,-1 (nothing is the empty list), or a tensor of int32 or int64
  a flag     true or false
`ndops list OP` shows an operator's names. The output may be one of the inputs.

Examples:
  ndops run ReduceMax x=acts.npy axes=1,2 keep_dims=true -o y.npy
  ndops run Slice x=w.bin:float4_e2m1:64x128 offsets=offsets.npy size=8,-1 -o y.bin
  ndops run clip x=acts.npy min=0 max=6 -o y.npy
  ndops run Cast x=w.npy dtype=hifloat8 -o w.bin)";

class Run : public Command {
 public:
  Run()
      : Command({.name = "run",
                 .summary = "Run an operator on files",
                 .details = kDetails,
                 .takes_device = true,
                 .takes_threads = true,
                 .takes_manifests = true}) {}

  std::vector<Option> options() override {
    return {{"OP", &op_, "The operator, such as ReduceMax", "", true},
            {"ARGUMENT", &arguments_, "An input or attribute", "NAME=VALUE"},
            {"-o,--output", &paths_,
             "A file for each result: NumPy's format if it ends in .npy, else raw", "FILE", true}};
  }

  Status run() override {
    const Operator& op = parse_operator(op_);
    Operands operands(op, arguments_);
    if (paths_.size() != op.info.outputs.size()) {
      throw UsageError(
          fmt::format("--output is given {} times; expected {}, once for each result of {}",
                      paths_.size(), op.info.outputs.size(), op.info.name));
    }
    std::set<std::filesystem::path> files;
    for (const std::string& path : paths_) {
      std::error_code ignored;  // Opening the file reports a bad path.
      const auto file =
          std::filesystem::weakly_canonical(std::filesystem::path(".") / path, ignored);
      if (!file.empty() && !files.insert(file).second) {
        throw UsageError(
            fmt::format("--output names '{}' twice; expected a file for each result", path));
      }
    }
    const Call call(op, operands.load(device));

    std::deque<io::TensorOutput> outputs;
    std::vector<const View*> views(paths_.size());
    for (size_t i = 0; i < views.size(); ++i) {
      views[i] = &outputs.emplace_back(paths_[i], call.dtype(i), call.shape(i)).view();
    }
    if (call.device().is_cuda()) {
      const std::vector<Tensor> results = call.run_all();
      for (size_t i = 0; i < views.size(); ++i) copy(results[i], *views[i]);
      cuda::synchronize(call.device().index);
    } else {
      call.run_all(views);
    }
    for (io::TensorOutput& output : outputs) output.commit();

    const std::string_view kernel = call.kernel().empty() ? op.info.name : call.kernel();
    const bool piped = std::ranges::any_of(outputs, &io::TensorOutput::is_standard_output);
    for (size_t i = 0; i < views.size(); ++i) {
      fmt::print(piped ? stderr : stdout, "{}: {} {} -> {}\n", printable(kernel),
                 name(call.dtype(i)), to_string(call.shape(i)), printable(paths_[i]));
    }
    return Status::done;
  }

 private:
  std::string op_;
  std::vector<std::string> arguments_, paths_;
} run;

}  // namespace
}  // namespace ndops::cli
