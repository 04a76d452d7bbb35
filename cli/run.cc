#include <fmt/format.h>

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
  a tensor   FILE.npy, FILE.npy:DTYPE for a type that NumPy lacks, or raw FILE:DTYPE:SHAPE
  indices    a list such as 0,-1 (nothing is the empty list), or a tensor of int32 or int64
  a flag     true or false
`ndops list` shows each operator's names. The output may be one of the inputs.

Examples:
  ndops run ReduceMax x=acts.npy axes=1,2 keep_dims=true -o y.npy
  ndops run Slice x=w.bin:float4_e2m1:64x128 offsets=offsets.npy size=8,-1 -o y.bin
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
            {"-o,--output", &output_, "The result: NumPy's format if it ends in .npy, else raw",
             "FILE", true}};
  }

  Status run() override {
    const Operator& op = parse_operator(op_);
    Operands operands(op, arguments_);
    const Call call(op, operands.load(device));

    io::TensorOutput output(output_, call.dtype(), call.shape());
    if (call.device().is_cuda()) {
      copy(call.run(), output.view());
      cuda::synchronize(call.device().index);
    } else {
      call.run(output.view());
    }
    output.commit();

    const std::string_view kernel = call.kernel().empty() ? op.info.name : call.kernel();
    fmt::print(output.is_standard_output() ? stderr : stdout, "{}: {} {} -> {}\n",
               printable(kernel), name(call.dtype()), to_string(call.shape()), printable(output_));
    return Status::done;
  }

 private:
  std::string op_, output_;
  std::vector<std::string> arguments_;
} run;

}  // namespace
}  // namespace ndops::cli
