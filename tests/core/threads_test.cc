#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>

#include "cpu/cores.h"
#include "support.h"

namespace ndops::test {
namespace {

/// A job large enough for threads, whose answer depends on `salt`.
bool computes_rightly(int32_t salt) {
  constexpr int64_t kCount = 1 << 17;
  std::vector<int32_t> x(kCount);
  std::iota(x.begin(), x.end(), salt);
  const Tensor y = neg(View(x.data(), DType::int32, {kCount}));
  const auto* values = static_cast<const int32_t*>(y.data);
  return std::equal(x.begin(), x.end(), values, [](int32_t a, int32_t b) { return a == -b; }) &&
         holds(absmax(y), {Value(salt + kCount - 1)});
}

/// Whether a forked child gives true. One that hangs is ended by an alarm.
[[maybe_unused]] bool succeeds_in_child(bool (*body)()) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

class Threads : public testing::Test {
 protected:
  void SetUp() override { set_num_threads(3); }
  void TearDown() override { set_num_threads(before_); }

 private:
  int before_ = get_num_threads();
};

TEST_F(Threads, ConcurrentCallersEachGetTheirOwnAnswer) {
  const OnWorkers workers(1);
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> callers(4);
    for (int t = 0; t < 4; ++t) {
      callers[t] = std::jthread([&wrong, t] {
        for (int i = 0; i < scaled(60); ++i) wrong += !computes_rightly(1000 * t + i);
      });
    }
  }
  EXPECT_EQ(wrong, 0);
}

TEST_F(Threads, TheCountMayChangeDuringCalls) {
  const OnWorkers workers(1);
  ASSERT_TRUE(computes_rightly(0));
  const std::jthread changer([](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      set_num_threads(kThreadCounts[i % 3]);
      std::this_thread::yield();
    }
  });
  for (int i = 0; i < scaled(100); ++i) ASSERT_TRUE(computes_rightly(i));
}

TEST_F(Threads, WorkersWakeAfterSleeping) {
  const OnWorkers workers(40);
  for (int i = 0; i < 20; ++i) {
    ASSERT_TRUE(computes_rightly(i));
    std::this_thread::sleep_for(std::chrono::microseconds(10 * i * i));
  }
}

// Unforced, the caller takes back the parts of workers that are slow to start.
TEST_F(Threads, CallerAndWorkersRaceForTheParts) {
  const Tensor x = reserve_zeros(DType::int8, {4 << 20});
  for (int i = 0; i < scaled(200); ++i) {
    ASSERT_TRUE(holds(reduce_max(x), {0}));
    if (i % 2 == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
}

TEST_F(Threads, NeighboursShareAByteOfFloat4) {
  constexpr int64_t kCount = 600'001;
  verify::Random random(next_seed());
  const Array x = edge_values(random, DType::float4_e2m1, {kCount + 1});
  Case c = verify::dense_case(op_named("Neg"), {&x, 1});
  c.inputs[0].shape = {kCount};
  c.inputs[0].offset = 1;
  expect_reference(c);
  const OnWorkers workers(2);
  EXPECT_TRUE(passes(c, kThreadCounts));
  for (const int64_t offset : {0, 1}) {  // In place.
    c.inputs[0].offset = offset;
    c.outs = c.inputs;
    expect_reference(c);
    EXPECT_TRUE(passes(c, kThreadCounts));
  }
}

// The sanitizers' own runtimes do not survive a fork with threads running.
#if !defined(NDOPS_SANITIZED)

TEST_F(Threads, ChildrenAndGrandchildrenOfAForkCanCompute) {
  const OnWorkers workers(4);
  ASSERT_TRUE(computes_rightly(0));
  EXPECT_TRUE(succeeds_in_child(
      [] { return computes_rightly(1) && succeeds_in_child([] { return computes_rightly(2); }); }));
  EXPECT_TRUE(computes_rightly(3));
}

TEST_F(Threads, AForkMayComeInTheMiddleOfAnotherThreadsCall) {
  const std::jthread caller([](const std::stop_token& stop) {
    const Tensor x = reserve_zeros(DType::int8, {8 << 20});
    while (!stop.stop_requested()) neg(x);
  });
  for (int i = 0; i < scaled(20); ++i) {
    ASSERT_TRUE(succeeds_in_child(
        [] { return Tensor(DType::int8, {8 << 20}).data && computes_rightly(1); }));
  }
}

#endif

TEST(Cgroups, TheTightestQuotaCountsInEitherVersion) {
  const std::string root = testing::TempDir() + "cgroups" + std::to_string(getpid());
  const auto write = [&](const std::filesystem::path& path, const char* text) {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("sys/fs/cgroup/job/cpu.max", "450000 100000");
  write("sys/fs/cgroup/job/task/cpu.max", "max 100000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  for (const auto& [listing, cpus] : {std::pair{"0::/job/task", 5},
                                      {"4:cpu,cpuacct:/docker/1", 3},
                                      {"5:memory:/\n4:cpuacct,cpu:/", 3},
                                      {"3:cpuset:/", CPU_SETSIZE}}) {
    write("proc/self/cgroup", listing);
    EXPECT_EQ(cpu::cgroup_quota(root), cpus) << listing;
  }
  std::filesystem::remove_all(root);
}

TEST(ThreadsDeathTest, TheDefaultCountFollowsTheAffinityMask) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, whose pool has no size yet.
  const auto on_one_cpu = [] {
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    unsetenv("NDOPS_NUM_THREADS");
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0 || get_num_threads() != 1) _exit(1);
    set_num_threads(7);
    _exit(computes_rightly(0) ? 0 : 2);
  };
  EXPECT_EXIT(on_one_cpu(), testing::ExitedWithCode(0), "");
}

TEST(ThreadsDeathTest, AWorkerSleepsAwayFromItsCaller) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "needs two CPUs";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Tensor x = reserve_zeros(DType::int8, {4 << 20});
  // Whether some thread comes to have every CPU but the one that this thread calls from.
  const auto is_left_alone_on = [&](int cpu) {
    cpu_set_t own, others = all, found;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    CPU_CLR(cpu, &others);
    sched_setaffinity(0, sizeof own, &own);
    for (int tries = 0; tries < 1000; ++tries) {
      neg(x);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
        sched_getaffinity(std::stoi(task.path().filename()), sizeof found, &found);
        if (CPU_EQUAL(&found, &others)) return true;
      }
    }
    return false;
  };
  const auto on_two_cpus_in_turn = [&] {
    set_num_threads(2);
    neg(x);
    for (int cpu = 0, seen = 0; seen < 2; ++cpu) {
      if (!CPU_ISSET(cpu, &all)) continue;
      if (!is_left_alone_on(cpu)) _exit(1);
      ++seen;
    }
    _exit(0);
  };
  EXPECT_EXIT(on_two_cpus_in_turn(), testing::ExitedWithCode(0), "");
}

TEST(ThreadsDeathTest, CallsWorkWhileTheProcessEnds) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto compute_and_exit = [] {
    std::atexit([] { _exit(computes_rightly(1) ? 0 : 1); });
    computes_rightly(0);
    std::exit(2);
  };
  EXPECT_EXIT(compute_and_exit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace ndops::test
