// The GPU interface of a build without CUDA.

#include "core/fail.h"
#include "cuda/backend.h"
#include "ndops/cuda.h"

namespace ndops::cuda {
namespace {
[[noreturn]] void refuse() {
  fail(Error::Kind::device, "cuda: {}; rebuild ndops with nvcc on PATH", describe());
}
}  // namespace

int device_count() { return 0; }
std::string describe() { return "this build has no CUDA back end"; }
void synchronize(int) { refuse(); }
void run(const Plan&, int) { refuse(); }
std::shared_ptr<void> allocate(size_t, int) { refuse(); }
void transfer(void*, Device, const void*, Device, size_t) { refuse(); }

}  // namespace ndops::cuda
