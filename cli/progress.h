#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>

namespace ndops::cli {

/// A bar of bytes done, drawn on the standard error if that is a terminal, and erased at the end.
class Progress {
 public:
  explicit Progress(int64_t total) : total_(total), shown_(total > 0 && isatty(STDERR_FILENO)) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

  void advance(int64_t bytes) {
    done_ += bytes;
    if (!shown_ || Clock::now() < next_draw_) return;
    next_draw_ = Clock::now() + std::chrono::milliseconds(100);
    const double share = std::min(1.0, double(done_) / double(total_));
    fmt::print(stderr, "\r[{:30}] {:3.0f}% of {:.2f} GB", std::string(size_t(30 * share), '#'),
               100 * share, double(total_) / 1e9);
  }

 private:
  using Clock = std::chrono::steady_clock;
  int64_t total_, done_ = 0;
  bool shown_;
  Clock::time_point next_draw_;
};

}  // namespace ndops::cli
