#include "ndops/manifest.h"

#include <algorithm>

#include "core/text.h"
#include "fuzz.h"
#include "ndops/error.h"
#include "ndops/manifest_tools.h"

using namespace ndops;

namespace {

void require_text(std::string_view message) {
  const auto is_control = [](unsigned char byte) { return byte < ' ' && byte != '\n'; };
  fuzz::require(std::ranges::none_of(message, is_control), "control characters are escaped");
}

void dispatch(const manifest::File& file) {
  const ManifestScope scope(Manifests({file}));
  const float element = 1;
  const View x(&element, DType::float32, {1});
  const View* tensors[] = {&x};
  const Args args{tensors};
  for (const char* name : {"Neg", "ReduceMax", "AbsMax"}) {
    try {
      const Call call(*find_operator(name), args);
      fuzz::require(!file.entries.empty(), "a call needs an entry");
    } catch (const Error& error) {
      fuzz::require(error.kind() == Error::Kind::no_kernel, error.what());
      require_text(error.what());
    }
  }
}

void explain(const manifest::File& file, std::string_view line) {
  const auto words = split(line, ' ');
  try {
    require_text(
        manifest::explain(file, std::vector<std::string>(words.begin(), words.end())).text);
  } catch (const Error& error) {
    require_text(error.what());
  }
}

}  // namespace

// The first line has the arguments of `explain`, and the rest is the manifest.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input = fuzz::as_text(data, size);
  const std::string_view line = input.substr(0, input.find('\n')), text = input.substr(line.size());
  const auto findings = manifest::lint_text(text, "neg_binary.json");
  for (const manifest::Finding& finding : findings) require_text(finding.message);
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
    require_text(support.problem + signature(entry));
  }
  dispatch(file);
  explain(file, line);
  return 0;
}
