// A block's threads as coroutines. Each runs alone until it must wait for others, so a missing
// barrier gives a wrong result rather than a rare one. Every other launch takes the blocks and the
// threads in reverse, which shows a dependence on either order.

#include <ucontext.h>

#include <array>
#include <cstdio>

#include "cuda_runtime.h"

namespace standin {
namespace {

constexpr uint32_t kWarp = 32, kMostThreads = 256;

struct Meeting {
  uint32_t arrived = 0, round = 0;
  /// By the round's parity, since a thread may be in the next round before another leaves this one.
  uint64_t values[2][kWarp] = {};
};

struct Thread {
  ucontext_t context;
  std::array<char, 64 << 10> stack;
  bool running = false;
  const Meeting* waits_for = nullptr;
  uint32_t round = 0;
};

const std::function<void()>* kernel = nullptr;
ucontext_t scheduler;
std::array<Thread, kMostThreads> threads;
std::array<Meeting, kMostThreads / kWarp> warps;
Meeting block;
uint32_t block_size = 0;

void yield() { swapcontext(&threads[threadIdx.x].context, &scheduler); }

void thread_main() {
  for (;;) {
    (*kernel)();
    threads[threadIdx.x].running = false;
    yield();
  }
}

void start(Thread& thread) {
  getcontext(&thread.context);
  thread.context.uc_stack = {.ss_sp = thread.stack.data(), .ss_size = thread.stack.size()};
  makecontext(&thread.context, thread_main, 0);
}

void meet(Meeting& meeting, uint32_t members) {
  Thread& self = threads[threadIdx.x];
  self.waits_for = &meeting;
  self.round = meeting.round;
  if (++meeting.arrived == members) {
    meeting.arrived = 0;
    ++meeting.round;
  }
  yield();
  self.waits_for = nullptr;
}

void run_block(bool reversed) {
  for (uint32_t i = 0; i < block_size; ++i) threads[i].running = true;
  for (uint32_t left = block_size; left > 0;) {
    bool moved = false;
    for (uint32_t i = 0; i < block_size; ++i) {
      threadIdx.x = reversed ? block_size - 1 - i : i;
      Thread& thread = threads[threadIdx.x];
      if (!thread.running || (thread.waits_for && thread.waits_for->round == thread.round))
        continue;
      swapcontext(&scheduler, &thread.context);
      moved = true;
      left -= !thread.running;
    }
    if (!moved) {
      std::fprintf(stderr, "block %u waits for a thread that never comes\n", blockIdx.x);
      std::abort();
    }
  }
}

}  // namespace

void launch(uint32_t blocks, uint32_t size, const std::function<void()>& body) {
  static uint32_t launches = 0;
  if (launches++ == 0) std::ranges::for_each(threads, start);
  kernel = &body;
  block_size = size;
  const bool reversed = launches % 2 == 0;
  for (uint32_t i = 0; i < blocks; ++i) {
    blockIdx.x = reversed ? blocks - 1 - i : i;
    run_block(reversed);
  }
}

bool meet_block(bool vote) {
  uint64_t& any = block.values[block.round % 2][0];
  any = vote || (block.arrived > 0 && any != 0);
  meet(block, block_size);
  return any != 0;
}

uint64_t meet_warp(uint64_t value, uint32_t from) {
  Meeting& warp = warps[threadIdx.x / kWarp];
  uint64_t* const values = warp.values[warp.round % 2];
  values[threadIdx.x % kWarp] = value;
  meet(warp, kWarp);
  return values[from % kWarp];
}

}  // namespace standin
