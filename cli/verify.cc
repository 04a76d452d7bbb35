#include <fmt/ranges.h>

#include "command.h"
#include "ndops/manifest_tools.h"
#include "ndops/runtime.h"
#include "text.h"
#include "verify/generate.h"

namespace ndops::cli {
namespace {

constexpr const char* kDetails =
    "Each entry runs on seeded inputs that are rich in special values, odd lengths and\n"
    "strided views, and must equal a plain scalar reference. On the CPU every case runs on\n"
    "each SIMD target, with one thread and with all. An entry that ndops cannot run fails.\n\n"
    "Examples:\n"
    "  ndops verify\n"
    "  ndops verify kernels/*_binary.json --device cuda";

struct Verdict {
  std::string op, kernel, signature;
  std::string fault;  ///< Empty if the entry passes.
};

void print_entries(const std::vector<Verdict>& verdicts) {
  std::vector<Row> rows = {{"operator", "kernel", "signature", "result"}};
  for (const Verdict& v : verdicts) {
    rows.push_back({v.op, v.kernel, v.signature, v.fault.empty() ? "pass" : "FAIL"});
  }
  print_table(rows);
}

/// The catalogue has over a thousand entries, so it gets a row for each operator.
void print_operators(const std::vector<Verdict>& verdicts) {
  std::vector<Row> rows = {{"operator", "entries", "result"}};
  for (const Operator* op : catalogue()) {
    int entries = 0;
    bool failed = false;
    for (const Verdict& v : verdicts) {
      entries += v.op == op->info.name;
      failed |= v.op == op->info.name && !v.fault.empty();
    }
    rows.push_back({std::string(op->info.name), std::to_string(entries), failed ? "FAIL" : "pass"});
  }
  print_table(rows, "lr");
}

class Verify : public Command {
 public:
  Verify()
      : Command({.name = "verify",
                 .summary = "Check every entry of manifests, or of the catalogue, on this machine",
                 .details = kDetails,
                 .takes_device = true,
                 .takes_threads = true}) {}

  std::vector<Option> options() override {
    return {{"MANIFEST", &paths_, "Manifest files or folders; the default is the catalogue"},
            {"--cases", &cases_, "Random cases for each entry; the default is 32", "N"},
            {"--seed", &seed_, "Draw other cases", "N"}};
  }

  Status run() override {
    if (cases_ < 1) throw UsageError(fmt::format("--cases is {}; expected 1 or more", cases_));
    const Manifests manifests =
        paths_.empty() ? Manifests::of_catalogue() : Manifests::load(paths_);
    const ManifestScope unrestricted(std::nullopt);
    verify::Random seeds(seed_);
    std::vector<Verdict> verdicts;
    for (const manifest::File& file : manifests.files()) {
      for (const manifest::Entry& entry : file.entries) {
        verdicts.push_back({file.op_type, entry.bin_filename, signature(entry),
                            first_fault(manifest::support(file, entry), seeds.bits() >> 32)});
      }
    }
    paths_.empty() ? print_operators(verdicts) : print_entries(verdicts);

    size_t passed = verdicts.size();
    for (const Verdict& v : verdicts) {
      if (v.fault.empty()) continue;
      fmt::print("\n{}: {}\n", printable(v.kernel), printable(v.fault));
      --passed;
    }
    fmt::print(
        "\n{} of {} entries pass on {}\n", passed, verdicts.size(),
        device.is_cuda() ? to_string(device) : fmt::to_string(fmt::join(simd_targets(), ", ")));
    return passed > 0 && passed == verdicts.size() ? Status::done : Status::failed;
  }

 private:
  std::string first_fault(const manifest::Support& entry, uint64_t seed) const {
    if (!entry.problem.empty()) return entry.problem;
    verify::Signature signature{.op = entry.op,
                                .input = entry.input,
                                .output = entry.output,
                                .rank = entry.rank,
                                .index_dtype = entry.index_dtype,
                                .other_input = entry.other_input};
    std::ranges::copy(entry.flags, signature.flags);
    const int threads[] = {1, get_num_threads()};
    for (int64_t i = 0; i < cases_; ++i) {
      const bool large = i % 32 == 1;  // Enough for threads, and for many tiles.
      const verify::Case c =
          random_case(signature, seed + i,
                      large ? verify::Limits{128 << 10, 256 << 10} : verify::Limits{1, 8 << 10});
      const std::string fault = device.is_cuda()
                                    ? check(c, device)
                                    : check_all_targets(c, std::span(threads, large ? 2 : 1));
      if (!fault.empty()) return fmt::format("{}: {}", describe(c), fault);
    }
    return "";
  }

  std::vector<std::string> paths_;
  int64_t cases_ = 32;
  int64_t seed_ = 0;
} command;

}  // namespace
}  // namespace ndops::cli
