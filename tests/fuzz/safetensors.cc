#include "io/safetensors.h"

#include <filesystem>

#include "fuzz.h"
#include "ndops/error.h"

using namespace ndops;

namespace {

void read_file(std::string_view file) {
  const int64_t size = std::ssize(file);
  int64_t position = io::safetensors_header_size(file.substr(0, 64), size, "x");
  for (const auto& tensor : io::parse_safetensors_header(file.substr(0, position), size, "x")) {
    fuzz::require(tensor.begin == position && tensor.end >= position, "tensors follow each other");
    position = tensor.end;
    fuzz::require(count(tensor.shape) * bits(tensor.dtype()) == 8 * (tensor.end - tensor.begin),
                  "a tensor fills its bytes");
  }
  fuzz::require(position == size, "tensors fill the file");
}

/// Supplies the header's length, which few mutations would keep right: it ends at the last brace.
void read_with_length(std::string_view rest) {
  const uint64_t length = rest.rfind('}') + 1;
  read_file(std::string(reinterpret_cast<const char*>(&length), sizeof length).append(rest));
}

void read_index(std::string_view text) {
  io::parse_shard_index(text, "x", [](std::string_view, std::string_view shard) {
    const auto path = (std::filesystem::path("/model") / shard).lexically_normal();
    fuzz::require(path.native().starts_with("/model/"), "a shard is in the index's folder");
  });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto read : {read_file, read_with_length, read_index}) {
    try {
      read(fuzz::as_text(data, size));
    } catch (const Error& error) {
      fuzz::require(*error.what() != '\0', "an error has a message");
    }
  }
  return 0;
}
