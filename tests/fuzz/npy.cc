#include "io/npy.h"

#include "fuzz.h"
#include "io/npy_header.h"
#include "ndops/error.h"
#include "ndops/ops.h"

using namespace ndops;

// The first byte chooses the dtype that the user names, if any; the rest is the file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const auto asked = data[0] < kNumDTypes ? std::optional(DType{data[0]}) : std::nullopt;
  const std::string_view file = fuzz::as_text(data + 1, size - 1);
  Tensor x;
  try {
    x = io::decode_npy({const_cast<char*>(file.data()), std::ssize(file)}, "x.npy", asked);
  } catch (const Error& error) {
    fuzz::require(std::string_view(error.what()).starts_with("x.npy"), error.what());
    return 0;
  }
  fuzz::require(x.dtype == asked.value_or(x.dtype), "the dtype is the one asked for");
  copy(x, Device::cpu());  // Reads every element.

  const std::string header = io::format_npy_header("<f4", x.shape);
  const io::NpyHeader again = io::parse_npy_header(header, "y.npy");
  fuzz::require(again.shape == x.shape && again.size % 64 == 0, "a written header reads back");
  return 0;
}
