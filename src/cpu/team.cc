#include "cpu/team.h"

#include <atomic>
#include <exception>
#include <utility>

#include "cpu/tuning.h"
#include "ndops/team.h"

namespace ndops {
namespace {

thread_local Team current = nullptr;

}  // namespace

TeamScope::TeamScope(Team team) : previous_(std::exchange(current, team)) {}
TeamScope::~TeamScope() { current = previous_; }

bool cpu::run_on_team(int parts, int64_t bytes, void (*body)(const void*, int),
                      const void* context) {
  if (bytes < kWorthBorrowingBytes || current == nullptr) return false;
  std::atomic_flag failed;
  std::exception_ptr error;
  auto attempt = [&](int part) noexcept {
    try {
      body(context, part);
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  };
  const auto run = [](void* f, int part) noexcept { (*static_cast<decltype(attempt)*>(f))(part); };
  const bool done = current(parts, run, &attempt);
  if (error) std::rethrow_exception(error);
  return done;
}

}  // namespace ndops
