#include "ndops/manifest.h"

#include "fuzz.h"
#include "ndops/error.h"
#include "ndops/manifest_tools.h"

using namespace ndops;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = fuzz::as_text(data, size);
  const auto findings = manifest::lint_text(text, "neg_binary.json");
  manifest::File file;
  try {
    file = manifest::parse(text, "neg_binary.json");
  } catch (const Error& error) {
    fuzz::require(!findings.empty(), std::string("lint reports what is refused: ") + error.what());
    return 0;
  }
  for (const manifest::Entry& entry : file.entries) {
    const manifest::Support support = manifest::support(file, entry);
    fuzz::require(support.op != nullptr || !support.problem.empty(),
                  "an entry runs or says why not");
  }

  const ManifestScope scope(Manifests({file}));
  const float element = 1;
  const View x(&element, DType::float32, {1});
  const View* tensors[] = {&x};
  const Args args{tensors};
  try {
    const Call call(*find_operator("Neg"), args);
    fuzz::require(!file.entries.empty(), "a call needs an entry");
  } catch (const Error& error) {
    fuzz::require(error.kind() == Error::Kind::no_kernel, error.what());
  }
  return 0;
}
