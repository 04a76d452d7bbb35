#include "cpu/cores.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <vector>

namespace ndops::cpu {
namespace {

/// Packages bundle their own OpenMP runtimes, under names such as libgomp-a34b3233.so.1.
std::vector<std::string> openmp_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, size_t, void* found) {
    if (std::strstr(library->dlpi_name, "omp") != nullptr) {
      static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
    }
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

void add_places(void* library, cpu_set_t& cpus) {
  const auto places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  for (int place = 0; places && size && list && place < places(); ++place) {
    std::vector<int> ids(size(place));
    list(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cpus);
  }
}

/// The CPU quota of one cgroup folder, in either version's files.
int64_t quota_of(const std::string& folder) {
  int64_t quota = 0, period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota + period - 1) / period : CPU_SETSIZE;
}

}  // namespace

cpu_set_t usable_cpus() {
  cpu_set_t cpus;
  // The call fails only on a machine with more CPUs than the set holds.
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) std::memset(&cpus, 0xFF, sizeof cpus);
  const auto kBinders = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(kBinders, [](const char* name) { return std::getenv(name); })) {
    return cpus;
  }
  for (const std::string& path : openmp_libraries()) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      add_places(library, cpus);
      dlclose(library);
    }
  }
  return cpus;
}

int64_t cgroup_quota(const std::string& root) {
  int64_t cpus = CPU_SETSIZE;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    // Version 1 may list its controllers in another order than its mount's name has them.
    std::vector<std::string> mounts = {controllers};
    if (("," + controllers + ",").find(",cpu,") != std::string::npos) {
      mounts.insert(mounts.end(), {"cpu", "cpu,cpuacct"});
    } else if (!controllers.empty()) {
      continue;
    }
    path += '/';
    for (std::string& mount : mounts) {
      mount.insert(0, root + "/sys/fs/cgroup/");
      for (size_t cut = 0; (cut = path.find('/', cut)) != std::string::npos; ++cut) {
        cpus = std::min(cpus, quota_of(mount + path.substr(0, cut)));
      }
    }
  }
  return cpus;
}

}  // namespace ndops::cpu
