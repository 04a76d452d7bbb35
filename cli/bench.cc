#include "bench.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>
#include <set>
#include <utility>

#include "command.h"
#include "ndops/manifest.h"
#include "ndops/ndops.h"
#include "text.h"
#include "values.h"
#include "verify/random.h"

namespace ndops::cli::bench {

std::vector<double> best_times(std::span<const Batch> jobs, double seconds) {
  using Clock = std::chrono::steady_clock;
  const auto since = [](Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  std::vector<double> best(jobs.size(), std::numeric_limits<double>::infinity());
  std::vector<int64_t> repeats(jobs.size(), 1);
  const auto start = Clock::now();
  for (int round = 0; round < 3 || since(start) < seconds; ++round) {
    for (size_t i = 0; i < jobs.size(); ++i) {
      jobs[i](1);  // The caches then hold what this job leaves in them.
      // A batch grows until the clock, and waiting for a GPU, are a small part of it.
      for (;; repeats[i] *= 2) {
        const auto before = Clock::now();
        jobs[i](repeats[i]);
        const double taken = since(before);
        best[i] = std::min(best[i], taken / static_cast<double>(repeats[i]));
        if (taken >= std::min(seconds / 64, 4e-3)) break;
      }
    }
  }
  return best;
}

namespace {

constexpr const char* kDetails =
    "GB/s counts the bytes read and written; a slice counts the cache lines that it reads. The\n"
    "limit is the speed of the best plain read and copy loops on the same traffic and threads,\n"
    "or of a device copy on a GPU, timed in turns with the case. Every call has `out`.\n"
    "OP may also be Fused: Maximum(Neg(a), Abs(b)), alone and under a ReduceMax of rows,\n"
    "a chain through Casts, and Clip((a - b) * b + a, 0, 1).\n"
    "With no OP, --form or --dtype, one operator stands for all that share a hard form;\n"
    "--form '*' times them all.\n\n"
    "Examples:\n"
    "  ndops bench\n"
    "  ndops bench ReduceMax --form 'rows_*' --dtype bfloat16 --size 100M\n"
    "  ndops bench ArgMax Less --form dense --form 'kept_*'\n"
    "  ndops bench Abs --dtype all --size call";

constexpr int64_t kCall = 0;  // The size "call".
constexpr int64_t kCallElements = 64;
constexpr int64_t kLeastSize = 64 << 10, kMostSize = int64_t{64} << 30;

/// Each width and kind of order that has kernels of its own.
constexpr DType kDefaultDTypes[] = {DType::float4_e2m1, DType::float8_e4m3fn, DType::int8,
                                    DType::float16,     DType::float32,       DType::int64};

int64_t parse_size(const std::string& text) {
  if (text == "call") return kCall;
  int64_t count = 0;
  const std::string_view unit = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  const int shift = unit == "K" ? 10 : unit == "M" ? 20 : unit == "G" ? 30 : 0;
  if (shift == 0 || count < kLeastSize >> shift || count < 1 || count > kMostSize >> shift) {
    throw UsageError(fmt::format("--size is '{}'; expected 64K to 64G, as in 100M, or call", text));
  }
  return count << shift;
}

/// Bytes that are ordinary numbers in every dtype: no NaN, no inf and nothing tiny. Or else bools.
Tensor random_buffer(int64_t bytes, Device device, bool of_bools = false) {
  constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
  const uint64_t varied = kEachByte * (of_bools ? 1 : 0x8F), set = of_bools ? 0 : kEachByte * 0x30;
  const Tensor host(DType::uint64, {bytes / 8});
  verify::Random random(bytes);
  std::generate_n(static_cast<uint64_t*>(host.data), bytes / 8,
                  [&] { return (random.bits() & varied) | set; });
  return device.is_cuda() ? copy(host, device) : host;
}

/// What the limit loops would take: a copy of what is written, and a read of the rest. `times` are
/// those of the case, and of the copy and perhaps the read of `size` bytes.
double least_time(double read, double written, int64_t size, const std::vector<double>& times) {
  const double copied = std::min(written, (read + written) / 2);
  const double to_copy = times[1], to_read = times.size() > 2 ? times[2] : to_copy / 2;
  return (copied * to_copy + (read + written - 2 * copied) * to_read) / static_cast<double>(size);
}

class Bench : public Command {
 public:
  Bench()
      : Command({.name = "bench",
                 .summary = "Time the operators against the speed of this machine's memory",
                 .details = kDetails,
                 .takes_device = true,
                 .takes_threads = true}) {}

  std::vector<Option> options() override {
    return {
        {"OP", &ops_, "Only these operators"},
        {"--form", &patterns_, "Only the forms that match, as in 'block_*'; may repeat", "GLOB"},
        {"--dtype", &dtypes_, "A dtype, or all; may repeat. The default is one of each kind",
         "DTYPE"},
        {"--size", &sizes_,
         "The input's size, or call for 64 elements; may repeat. The default is 100M, 256K and "
         "call",
         "SIZE"},
        {"--seconds", &seconds_, "The time for each case; the default is 0.04", "S"},
        {"--simd", &simd_, "Run the operators on this SIMD target", "NAME"},
        {"--json", &json_, "Print the results as JSON"}};
  }

  Status run() override {
    if (!(seconds_ > 0 && seconds_ <= 60)) {
      throw UsageError(fmt::format("--seconds is {}; expected above 0, up to 60", seconds_));
    }
    for (std::string& op : ops_) {
      op = op == "fused" || op == "Fused" ? "Fused" : parse_operator(op).info.name;
    }
    if (sizes_.empty()) sizes_ = {"100M", "256K", "call"};
    std::vector<int64_t> sizes(sizes_.size());
    std::ranges::transform(sizes_, sizes.begin(), parse_size);
    if (std::ranges::all_of(sizes, [&](int64_t size) { return selection(size).empty(); })) {
      throw UsageError("no case has that operator, form, dtype and size");
    }
    const std::string_view widest = simd_target();
    if (!simd_.empty()) set_simd_target(simd_);
    const std::string_view chosen = simd_target();

    const ManifestScope unrestricted(std::nullopt);
    const int64_t bytes = std::max(std::ranges::max(sizes), kLeastSize);
    for (Tensor& input : buffers_.inputs) input = random_buffer(bytes, device);
    buffers_.condition = random_buffer(bytes, device, true);
    buffers_.result = random_buffer(bytes, device);
    const std::string machine = device.is_cuda()
                                    ? cuda::describe()
                                    : fmt::format("{}, {} threads", chosen, get_num_threads());
    if (json_) {
      fmt::print("{{\"machine\": {}, \"results\": [", json_string(machine));
    } else {
      fmt::print("{}\n", machine);
    }
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (selection(sizes[i]).empty()) continue;
      set_simd_target(widest);
      if (sizes[i] != kCall) {
        limits_ = find_limits(buffers_.inputs[0], buffers_.result, sizes[i], seconds_);
      }
      set_simd_target(chosen);
      if (!json_) print_heading(sizes_[i], sizes[i]);
      for (const auto& [c, dtype] : selection(sizes[i])) measure(c, dtype, sizes[i]);
    }
    if (json_) fmt::print("\n]}}\n");
    return Status::done;
  }

 private:
  std::vector<DType> dtypes_for(const Case& c) const {
    std::vector<DType> dtypes;
    for (const std::string& text : dtypes_) {
      if (text == "all") return {all_dtypes().begin(), all_dtypes().end()};
      dtypes.push_back(parse_dtype("--dtype", text));
    }
    if (!dtypes.empty()) return dtypes;
    dtypes.assign(std::begin(kDefaultDTypes), std::end(kDefaultDTypes));
    if (!c.converts() && c.op.family == Operator::Family::elementwise &&
        c.op.result_dtype(DType::complex64) == DType::float32) {
      dtypes.insert(dtypes.end(), {DType::complex32, DType::complex64});
    }
    if (std::ranges::none_of(dtypes, [&](DType dtype) { return Workload::exists(c, dtype); })) {
      return {DType::bool_};
    }
    if (c.converts()) dtypes.insert(dtypes.end(), {DType::bfloat16, DType::hifloat8});
    return dtypes;
  }

  std::vector<std::pair<Case, DType>> selection(int64_t size) const {
    std::vector<std::pair<Case, DType>> chosen;
    const bool is_overview = ops_.empty() && patterns_.empty() && dtypes_.empty();
    std::set<const Form*> seen;
    for (const Case& c : cases()) {
      const Form& form = c.form;
      const auto matches = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), std::string(form.name).c_str(), 0) == 0;
      };
      if (!ops_.empty() && std::ranges::count(ops_, c.op.info.name) == 0) continue;
      if (is_overview && form.kind == Form::hard && !seen.insert(&form).second) continue;
      if (!patterns_.empty() && std::ranges::none_of(patterns_, matches)) continue;
      if (size == kCall && !form.is_flat()) continue;
      for (DType dtype : dtypes_for(c)) {
        if (Workload::exists(c, dtype)) chosen.emplace_back(c, dtype);
      }
    }
    return chosen;
  }

  template <class... Cells>
  static void print_row(const Cells&... cells) {
    fmt::print("{:<14}  {:<14}  {:<5}  {:<13}  {:<22}  {:>11}  {:>6}  {:>6}  {:>5}\n", cells...);
    std::fflush(stdout);
  }

  void print_heading(const std::string& label, int64_t size) const {
    if (size == kCall) {
      fmt::print("\nOne call on {} elements\n", kCallElements);
    } else {
      fmt::print("\nInputs of {}iB\n", label);
    }
    print_row("operator", "form", "kind", "dtype", "shape", "time", "GB/s", "limit", "share");
  }

  void measure(const Case& c, DType dtype, int64_t size) {
    const Form& form = c.form;
    // The widest input has the size being measured.
    const int width = std::max(bits(dtype), c.converts() ? 32 : c.op.num_conditions > 0 ? 8 : 0);
    const Workload work(c, dtype, size == kCall ? kCallElements : size * 8 / width, buffers_);
    std::vector<Batch> jobs = {[&](int64_t repeats) {
      for (int64_t i = 0; i < repeats; ++i) work.run();
      if (device.is_cuda()) cuda::synchronize(device.index);
    }};
    if (size != kCall) jobs.push_back(limits_.copy);
    if (size != kCall && limits_.read) jobs.push_back(limits_.read);
    const std::vector<double> times = best_times(jobs, seconds_);
    const double seconds = times[0], read = work.bytes_read(), written = work.bytes_written();
    const double speed = (read + written) / seconds / 1e9;
    const double share = size == kCall ? 0 : least_time(read, written, size, times) / seconds;
    const char* kind = form.kind == Form::dense ? "dense" : "hard";
    if (json_) {
      fmt::print(
          "{}\n  {{\"op\": \"{}\", \"form\": \"{}\", \"kind\": \"{}\", \"dtype\": \"{}\", "
          "\"shape\": [{}], \"size\": {}, \"seconds\": {:.4g}, \"gb_per_s\": {:.4g}, \"share\": "
          "{}}}",
          std::exchange(separator_, ","), c.op.info.name, form.name, kind, name(dtype),
          fmt::join(work.shape(), ", "), size == kCall ? "\"call\"" : std::to_string(size), seconds,
          speed, size == kCall ? "null" : fmt::format("{:.4g}", share));
      return;
    }
    print_row(c.op.info.name, form.name, kind, name(dtype), to_string(work.shape()),
              size == kCall ? fmt::format("{:.1f} ns", seconds * 1e9)
                            : fmt::format("{:.1f} us", seconds * 1e6),
              fmt::format("{:.1f}", speed),
              size == kCall ? "-" : fmt::format("{:.1f}", speed / share),
              size == kCall ? "-" : fmt::format("{:.0f}%", 100 * share));
  }

  std::string simd_;
  std::vector<std::string> ops_, patterns_, dtypes_, sizes_;
  double seconds_ = 0.04;
  bool json_ = false;

  Buffers buffers_;
  Limits limits_{};
  const char* separator_ = "";
} command;

}  // namespace
}  // namespace ndops::cli::bench
