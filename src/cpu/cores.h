#pragma once

#include <sched.h>

#include <cstdint>
#include <string>

// The cores that the process may use.
namespace ndops::cpu {

/// The calling thread's affinity mask; or all of OpenMP's places, if OpenMP binds threads and so
/// has narrowed that mask to one of them.
cpu_set_t usable_cpus();

/// The tightest CPU quota, rounded up to whole CPUs, among the process's cgroups and their
/// ancestors. `root` goes before /proc and /sys.
int64_t cgroup_quota(const std::string& root = "");

}  // namespace ndops::cpu
