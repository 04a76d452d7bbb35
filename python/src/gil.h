#pragma once

#include <cxxabi.h>
#include <unistd.h>

#include "errors.h"

// While the interpreter exits, Python before 3.14 ends a daemon thread that asks for the GIL by
// unwinding its stack. C++ frames turn that into an abort, or run destructors without the GIL. So
// the unwinding stops here, and the thread sleeps until the process ends, as it does from 3.14 on.
namespace ndops::python {

/// Calls `function`, which takes the GIL, or runs Python code that may give it up and retake it.
template <class Function>
decltype(auto) exit_safe(const Function& function) {
  try {
    return function();
  } catch (abi::__forced_unwind&) {
    while (true) pause();
  }
}

/// `kFunction`, made `exit_safe` for nanobind.
template <auto kFunction>
inline constexpr auto kExitSafe = []<class Result, class... Values>(Result (*)(Values...)) {
  return +[](Values... values) { return exit_safe([&] { return kFunction(values...); }); };
}(kFunction);

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ~ReleasedGil() {
    exit_safe([this] { PyEval_RestoreThread(state_); });
  }
  ReleasedGil(const ReleasedGil&) = delete;

 private:
  PyThreadState* const state_ = PyEval_SaveThread();
};

}  // namespace ndops::python
