// How many threads to use.

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#include "core/fail.h"
#include "ndops/runtime.h"

namespace ndops {
namespace {

constexpr int kMaxThreads = CPU_SETSIZE;

std::atomic<int> num_threads = 0;  // 0 until someone asks or sets it.

/// The CPU quota of one cgroup folder, in either version's files, rounded up to whole CPUs.
int64_t quota_of(const std::string& folder) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : kMaxThreads;
}

/// The tightest quota among this process's cgroups and their ancestors.
int64_t cgroup_quota() {
  int64_t cpus = kMaxThreads;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) {
      continue;
    }
    const std::string root = "/sys/fs/cgroup/" + controllers;
    path += '/';
    for (size_t cut = 0; (cut = path.find('/', cut)) != std::string::npos; ++cut) {
      cpus = std::min(cpus, quota_of(root + path.substr(0, cut)));
    }
  }
  return cpus;
}

int default_threads() {
  if (const char* text = std::getenv("NDOPS_NUM_THREADS"); text != nullptr && *text != '\0') {
    int count = 0;
    if (*std::from_chars(text, text + std::strlen(text), count).ptr != '\0' || count < 1 ||
        count > kMaxThreads) {
      fail(Error::Kind::value, "NDOPS_NUM_THREADS is {:?}; expected an integer from 1 to {}", text,
           kMaxThreads);
    }
    return count;
  }
  cpu_set_t cpus;
  // The call fails only on a machine with more CPUs than the set holds.
  const int allowed =
      sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : kMaxThreads;
  return static_cast<int>(std::min<int64_t>(allowed, cgroup_quota()));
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
