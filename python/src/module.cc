#include "module.h"

#include "arguments.h"
#include "library.h"
#include "ndops/cuda.h"
#include "ndops/manifest.h"
#include "ndops/runtime.h"

namespace ndops::python {
namespace {

using namespace nb::literals;

void bind_runtime(nb::module_& module) {
  module.attr("__version__") = to_python(version());
  module.def("set_num_threads", set_num_threads, "n"_a,
             "Sets how many threads a call on the CPU may use, for the whole process.");
  module.def(
      "get_num_threads", get_num_threads,
      "How many threads a call on the CPU may use. The default is NDOPS_NUM_THREADS, or else "
      "what the affinity mask, the cgroup quota and OMP_NUM_THREADS allow.");
  module.def(
      "simd_target", [] { return to_python(simd_target()); },
      "The instruction set that the CPU kernels use.");
  module.def("cached_bytes", cached_bytes,
             "The bytes of freed results that ndops keeps for reuse: at most 256 MiB.");
  module.def("empty_cache", empty_cache, "Gives the memory of freed results back to the system.");
  module.def("synchronize", [](int device, intptr_t stream) {
    const cuda::StreamScope scope(to_stream(stream));
    const ReleasedGil released;
    cuda::synchronize(device);
  });
}

void bind_manifests(nb::module_& module) {
  using Scope = std::optional<ManifestScope>;
  nb::class_<Scope>(module, "ManifestScope")
      .def("__init__",
           [](Scope* self, const nb::args& arguments) {
             std::vector<std::string> paths;
             for (nb::handle path : arguments) {
               PyObject* bytes = nullptr;
               if (!PyUnicode_FSConverter(path.ptr(), &bytes)) nb::raise_python_error();
               paths.emplace_back(nb::steal<nb::bytes>(bytes).c_str());
             }
             new (self) Scope(std::in_place, Manifests::load(paths));
           })
      .def("close", [](Scope& self) { self.reset(); });
}

}  // namespace
}  // namespace ndops::python

NB_MODULE(_core, module) {
  using namespace ndops::python;
  // Adapters and caches hold their objects until the process ends.
  nb::set_leak_warnings(false);
  init_numpy();
  bind_errors(module);
  bind_tensor(module);
  bind_operators(module);
  bind_fuse(module);
  bind_runtime(module);
  bind_manifests(module);
  nb::list exported(nb::make_tuple("NoKernelError", "Tensor", "__version__", "cached_bytes",
                                   "empty_cache", "frombuffer", "get_num_threads",
                                   "set_num_threads", "simd_target"));
  exported.extend(module.attr("catalogue"));
  module.attr("__all__") = exported;
}
