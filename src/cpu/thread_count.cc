// How many threads to use.

#include <algorithm>
#include <atomic>
#include <cstdlib>

#include "core/fail.h"
#include "core/text.h"
#include "cpu/cores.h"
#include "ndops/runtime.h"

namespace ndops {
namespace {

constexpr int kMaxThreads = CPU_SETSIZE;

std::atomic<int> num_threads = 0;  // 0 until someone asks or sets it.

int default_threads() {
  if (const char* text = std::getenv("NDOPS_NUM_THREADS"); text != nullptr && *text != '\0') {
    const int count = to_number<int>(text).value_or(0);
    if (count < 1 || count > kMaxThreads) {
      fail(Error::Kind::value, "NDOPS_NUM_THREADS is {:?}; expected an integer from 1 to {}", text,
           kMaxThreads);
    }
    return count;
  }
  const cpu_set_t cpus = cpu::usable_cpus();
  int64_t count = std::min<int64_t>(CPU_COUNT(&cpus), cpu::cgroup_quota());
  // Launchers set this to share a machine among processes. A list starts with the outer level, and
  // a bad value is OpenMP's to report.
  if (const char* text = std::getenv("OMP_NUM_THREADS")) {
    if (const int64_t limit = std::strtol(text, nullptr, 10); limit > 0)
      count = std::min(count, limit);
  }
  return static_cast<int>(count);
}

}  // namespace

void set_num_threads(int count) {
  if (count < 1 || count > kMaxThreads) {
    fail(Error::Kind::value, "set_num_threads: got {}; expected 1 to {}", count, kMaxThreads);
  }
  num_threads.store(count, std::memory_order_relaxed);
}

int get_num_threads() {
  int count = num_threads.load(std::memory_order_relaxed);
  if (count == 0) num_threads.compare_exchange_strong(count, default_threads());
  return num_threads.load(std::memory_order_relaxed);
}

}  // namespace ndops
