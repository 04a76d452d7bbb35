#include "cpu/pool.h"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "cpu/cores.h"
#include "cpu/overrides.h"
#include "cpu/targets.h"
#include "cpu/team.h"
#include "ndops/runtime.h"
// After cpu/targets.h, which configures Highway.
#include <hwy/cache_control.h>

namespace ndops::cpu {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::microseconds kSpin(kSpinMicroseconds);

/// Spins until `done()`, but for no longer than `kSpin`.
template <class Done>
bool spin_until(const Done& done) {
  for (Clock::time_point deadline;;) {
    for (int i = 0; i < 64; ++i) {
      if (done()) return true;
      hwy::Pause();
    }
    const auto now = Clock::now();
    if (deadline == Clock::time_point()) deadline = now + kSpin;
    if (now > deadline) return false;
  }
}

/// Keeps this thread off one CPU for a while. In a virtual machine Linux often wakes a thread on
/// the CPU of its waker though another is idle, and leaves the two there for tens of milliseconds.
class AvoidedCpu {
 public:
  explicit AvoidedCpu(int cpu) {
    if (sched_getaffinity(0, sizeof usual_, &usual_) != 0) return;
    others_ = usual_;
    CPU_CLR(cpu, &others_);
    moved_ = sched_setaffinity(0, sizeof others_, &others_) == 0;
  }
  ~AvoidedCpu() {
    // A mask that someone else has set meanwhile stays.
    cpu_set_t now;
    if (moved_ && sched_getaffinity(0, sizeof now, &now) == 0 && CPU_EQUAL(&now, &others_)) {
      sched_setaffinity(0, sizeof usual_, &usual_);
    }
  }
  AvoidedCpu(const AvoidedCpu&) = delete;

 private:
  cpu_set_t usual_, others_;
  bool moved_ = false;
};

/// A thread that starts meanwhile never takes a signal meant for the program. Faults are left
/// alone: blocking them would bypass the program's handlers.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t signals;
    sigfillset(&signals);
    for (const int fault : {SIGBUS, SIGSEGV, SIGFPE, SIGILL}) sigdelset(&signals, fault);
    pthread_sigmask(SIG_SETMASK, &signals, &previous_);
  }
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }
  BlockedSignals(const BlockedSignals&) = delete;

 private:
  sigset_t previous_;
};

/// A thread and its mailbox. Whoever moves the state on from `posted` runs the part.
class alignas(64) Worker {
 public:
  explicit Worker(int part) {
    const cpu_set_t cpus = usable_cpus();
    const BlockedSignals inherited;
    std::thread thread([this, part] { serve(part); });
    pthread_setaffinity_np(thread.native_handle(), sizeof cpus, &cpus);
    pthread_setname_np(thread.native_handle(), "ndops");
    thread.detach();
  }

  void post(void (*body)(const void*, int), const void* context, int cpu, bool fence) {
    callers_cpu_.store(cpu, std::memory_order_relaxed);
    body_ = body;
    context_.store(context, std::memory_order_relaxed);
    if (fence) return state_.store(State::posted);
    state_.store(State::posted, std::memory_order_release);
  }
  bool asleep() const { return asleep_.load(); }
  void wake() {
    {
      const std::lock_guard lock(mutex_);
      asleep_.store(false);
    }
    wakeup_.notify_one();
  }

  bool is_posted() const { return state_.load(std::memory_order_relaxed) == State::posted; }
  bool take_back() { return is_posted() && claim(State::idle); }

  /// Waits for a part that was not taken back, and returns what it threw.
  std::exception_ptr finish() {
    const auto idle = [&] { return state_.load(std::memory_order_acquire) == State::idle; };
    // After a few spins the thread has lost its core, and needs this one.
    for (int spins = 0; !spin_until(idle); ++spins) {
      if (spins >= 4) std::this_thread::sleep_for(kSpin);
    }
    return error_ ? std::exchange(error_, nullptr) : nullptr;
  }

 private:
  enum class State { idle, posted, running };

  bool claim(State next) {
    State expected = State::posted;
    return state_.compare_exchange_strong(expected, next);
  }
  int callers_cpu() const { return callers_cpu_.load(std::memory_order_relaxed); }
  bool start() {
    if (!is_posted()) return false;
    __builtin_prefetch(context_.load(std::memory_order_relaxed));
    if (const int cpu = callers_cpu(); cpu == sched_getcpu()) const AvoidedCpu move(cpu);
    return claim(State::running);
  }

  [[noreturn]] void serve(int part) {
    while (true) {
      if (!spin_until([&] { return start(); })) {
        const AvoidedCpu away(callers_cpu());
        std::unique_lock lock(mutex_);
        asleep_.store(true);
        if (state_.load() == State::posted) asleep_.store(false);
        wakeup_.wait(lock, [&] { return !asleep(); });
        continue;
      }
      try {
        body_(context_.load(std::memory_order_relaxed), part);
      } catch (...) {
        error_ = std::current_exception();
      }
      state_.store(State::idle, std::memory_order_release);
    }
  }

  std::atomic<State> state_ = State::idle;
  std::atomic<bool> asleep_ = false;
  std::atomic<int> callers_cpu_ = -1;
  void (*body_)(const void*, int) = nullptr;
  std::atomic<const void*> context_ = nullptr;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable wakeup_;
};

/// Never destroyed: its threads sleep until the process ends.
struct Pool {
  std::vector<std::unique_ptr<Worker>> workers;
  Clock::time_point last_missed;  // When a job last found a thread asleep and left it so.

  /// Posts parts 1 and up to as many threads as there can be, and returns how many.
  int post(int parts, int64_t bytes, void (*body)(const void*, int), const void* context) {
    try {
      workers.reserve(parts);
      while (std::ssize(workers) < parts - 1) {
        workers.push_back(std::make_unique<Worker>(workers.size() + 1));
      }
    } catch (const std::system_error&) {
      parts = static_cast<int>(workers.size()) + 1;  // The system allows no more threads.
    }
    bool asleep = false;
    const int cpu = sched_getcpu();
    // Without the full fence a thread may doze off just now, which only a long job would miss.
    for (int i = 0; i < parts - 1; ++i)
      workers[i]->post(body, context, cpu, bytes >= kWorthWakingBytes);
    for (int i = 0; i < parts - 1; ++i) asleep |= workers[i]->asleep();
    // Small jobs wake the threads only when they come in a burst, for the sake of the next ones.
    if (asleep && (bytes >= kWorthWakingBytes ||
                   Clock::now() - std::exchange(last_missed, Clock::now()) < kSpin)) {
      for (int i = 0; i < parts - 1; ++i) {
        if (workers[i]->asleep()) workers[i]->wake();
      }
    }
    return parts - 1;
  }
};

/// The time that a cache line takes from a worker to the caller, which sets how small a job is
/// worth sharing. It differs severalfold with where the cores lie, and a virtual CPU can move.
class CoreLatency {
 public:
  int64_t bytes_per_thread() const {
    return std::max<int64_t>(kLeastBytesPerThread,
                             (estimate() - kClockNanoseconds) * kBytesPerNanosecond);
  }

  bool wants_sample() { return ++jobs_ % 8 == 0; }
  void sample(std::chrono::nanoseconds time) {
    set(estimate() + (std::min<float>(time.count(), kLongestNanoseconds) - estimate()) / 8);
  }
  /// Jobs that stay on one thread bring no samples, so each lowers the estimate until one is
  /// shared.
  void decay() { set(estimate() * 0.9999F); }

 private:
  float estimate() const { return nanoseconds_.load(std::memory_order_relaxed); }
  void set(float value) { nanoseconds_.store(value, std::memory_order_relaxed); }

  std::atomic<float> nanoseconds_ = 0;
  unsigned jobs_ = 0;  // Guarded by `in_use`.
} latency;

std::atomic<bool> in_use = false;
Pool* pool = nullptr;  // Guarded by `in_use`.

// A child of fork has none of the threads, so it starts a pool of its own.
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  pool = nullptr;
  in_use.store(false);
});

}  // namespace

int threads_for(int64_t bytes) {
  if (overrides.force_threads) return get_num_threads();
  if (bytes < 2 * kLeastBytesPerThread) return 1;
  const int64_t threads = bytes / latency.bytes_per_thread();
  if (threads < 2) latency.decay();
  return static_cast<int>(std::clamp<int64_t>(threads, 1, get_num_threads()));
}

void run_parts(int parts, int64_t bytes, void (*body)(const void*, int), const void* context) {
  if (run_on_team(parts, bytes, body, context)) return;
  std::exception_ptr error;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      error = std::current_exception();
    }
  };
  const bool ours = !in_use.exchange(true, std::memory_order_acquire);
  int posted = 0;
  if (ours) {
    attempt([&] {
      if (pool == nullptr) pool = new Pool;
      posted =
          pool->post(parts, overrides.force_threads ? kWorthWakingBytes : bytes, body, context);
    });
  }
  attempt([&] { body(context, 0); });
  if (posted > 0 && latency.wants_sample()) {
    const auto start = Clock::now();
    if (!pool->workers[0]->is_posted()) latency.sample(Clock::now() - start);
  }
  for (int part = 1; part < parts; ++part) {
    if (part > posted || (!overrides.force_threads && pool->workers[part - 1]->take_back())) {
      attempt([&] { body(context, part); });
    }
  }
  for (int i = 0; i < posted; ++i) {
    if (auto thrown = pool->workers[i]->finish()) error = thrown;
  }
  if (overrides.force_threads && posted > 0) ++overrides.shared_jobs;
  if (ours) in_use.store(false, std::memory_order_release);
  if (error) std::rethrow_exception(error);
}

}  // namespace ndops::cpu
