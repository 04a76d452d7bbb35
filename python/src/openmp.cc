#include "openmp.h"

#include <dlfcn.h>
#include <pthread.h>

#include <utility>

#include "errors.h"

namespace ndops::python {
namespace {

// GNU's interface, which the runtimes of LLVM and Intel have too.
struct OpenMP {
  void (*parallel)(void (*)(void*), void*, unsigned threads, unsigned flags);
  int (*max_threads)();
  int (*num_threads)();
  int (*thread_num)();
  int (*pause)(int kind);
} openmp;

bool usable = false;
thread_local bool borrowed = false;

/// A child of fork would wait for ever for its parent's OpenMP threads, in PyTorch's calls too.
/// They may exist only because we asked for them, so they end here, and start again when next
/// needed.
void before_fork() {
  constexpr int kSoft = 1;
  if (std::exchange(borrowed, false)) openmp.pause(kSoft);
}

bool run_parts(int parts, void (*run)(void*, int) noexcept, void* context) {
  if (openmp.max_threads() < parts) return false;
  borrowed = true;
  auto share = [&] {
    for (int i = openmp.thread_num(); i < parts; i += openmp.num_threads()) run(context, i);
  };
  // The whole team, as PyTorch asks for it: another size would end or start threads.
  openmp.parallel([](void* f) { (*static_cast<decltype(share)*>(f))(); }, &share, 0, 0);
  return true;
}

bool connect() {
  const nb::object path = nb::module_::import_("ndops._openmp").attr("torch_library")();
  void* library =
      path.is_none() ? nullptr : dlopen(nb::bytes(path).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const auto find = [&]<class F>(F*& function, const char* name) {
    function = reinterpret_cast<F*>(dlsym(library, name));
    return function != nullptr;
  };
  return library && find(openmp.parallel, "GOMP_parallel") &&
         find(openmp.max_threads, "omp_get_max_threads") &&
         find(openmp.num_threads, "omp_get_num_threads") &&
         find(openmp.thread_num, "omp_get_thread_num") &&
         find(openmp.pause, "omp_pause_resource_all") &&
         pthread_atfork(before_fork, nullptr, [] { usable = false; }) == 0;
}

}  // namespace

Team torch_team() {
  static bool asked = false;
  if (!std::exchange(asked, true)) usable = connect();
  return usable ? run_parts : nullptr;
}

}  // namespace ndops::python
