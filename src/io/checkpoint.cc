#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_map>

#include "core/fail.h"
#include "io/checkpoint_folder.h"
#include "io/file.h"
#include "io/safetensors.h"
#include "ndops/io.h"

namespace ndops::io {
namespace {

namespace fs = std::filesystem;

// Neighbouring reads share one mapping, which starts where a huge page can.
constexpr int64_t kWindowBytes = 32 << 20;
constexpr int64_t kHugePage = 2 << 20;

std::vector<StoredTensor> read_header(const std::string& path) {
  const InputFile file(path);
  const Mapping start = file.map(0, std::min<int64_t>(file.size(), 64));
  const int64_t size = safetensors_header_size(start.bytes(), file.size(), path);
  return parse_safetensors_header(file.map(0, size).bytes(), file.size(), path);
}

}  // namespace

struct Checkpoint::State {
  std::vector<std::string> files;
  std::vector<StoredTensor> tensors;

  std::optional<InputFile> open_file;
  int open_shard = -1;
  Mapping window;
  int64_t window_begin = 0;

  void read_shards(const std::string& index_path) {
    // Each tensor points to its shard's number, which is known once all shards are.
    std::map<std::string, int, std::less<>> shards;
    struct Listing {
      const int* shard;
      bool found = false;
    };
    std::unordered_map<std::string, Listing> listed;
    read_shard_index(index_path, [&](std::string_view tensor, const std::string& path) {
      listed[std::string(tensor)] = {&shards[path]};
    });
    for (auto& [path, number] : shards) {
      number = files.size();
      files.push_back(path);
    }

    tensors.reserve(listed.size());
    for (const auto& [path, number] : shards) {
      for (StoredTensor& tensor : read_header(path)) {
        // The index decides among copies. A tensor that it omits is still part of the model.
        if (const auto it = listed.find(tensor.name); it != listed.end()) {
          if (*it->second.shard != number) continue;
          it->second.found = true;
        }
        check_tensor_count(tensors.size() + 1, index_path);
        tensor.shard = number;
        tensors.push_back(std::move(tensor));
      }
    }
    for (const auto& [name, listing] : listed) {
      if (listing.found) continue;
      fail(Error::Kind::file, "{} lacks tensor {:?}, which {} places there", files[*listing.shard],
           name, index_path);
    }
    files.push_back(index_path);
  }

  void check_names_differ(const std::string& path) const {
    std::vector<std::string_view> names;
    names.reserve(tensors.size());
    for (const StoredTensor& tensor : tensors) names.emplace_back(tensor.name);
    std::ranges::sort(names);
    if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
      fail(Error::Kind::file, "{} has two tensors named {:?}", path, *twice);
    }
  }

  void cover(int shard, int64_t begin, int64_t end) {
    if (shard == open_shard && begin >= window_begin && end <= window_begin + window.size) return;
    window = {};
    if (shard != open_shard) {
      open_shard = -1;
      open_file.emplace(files.at(shard));
      open_shard = shard;
    }
    if (end > open_file->size()) fail(Error::Kind::file, "{} was cut short", files[shard]);
    window_begin = begin - begin % kHugePage;
    const int64_t window_end = std::clamp(window_begin + kWindowBytes, end, open_file->size());
    window = open_file->map(window_begin, window_end - window_begin);
  }
};

Checkpoint::Checkpoint(const std::string& path) : state_(std::make_unique<State>()) {
  std::error_code unreadable;  // Opening the path reports it.
  const std::string file = fs::is_directory(path, unreadable) ? find_checkpoint(path) : path;
  if (file.ends_with(".json")) {
    state_->read_shards(file);
  } else {
    state_->files = {file};
    state_->tensors = read_header(file);
  }
  state_->check_names_differ(file);
}

Checkpoint::~Checkpoint() = default;

std::span<const StoredTensor> Checkpoint::tensors() const { return state_->tensors; }
std::span<const std::string> Checkpoint::files() const { return state_->files; }

Tensor Checkpoint::read(const StoredTensor& tensor, int64_t first, Ints shape) {
  const DType dtype = tensor.dtype();
  const int64_t size = count(shape);
  if (first < 0 || first > count(tensor.shape) - size) {
    fail(Error::Kind::value, "tensor {:?} has no {} elements from number {}", tensor.name, size,
         first);
  }
  const int64_t begin = tensor.begin + first * bits(dtype) / 8;
  state_->cover(tensor.shard, begin, tensor.begin + byte_count(dtype, {first + size}));
  Tensor part = state_->window.tensor(begin - state_->window_begin, dtype, shape);
  part.offset = bits(dtype) == 4 ? first % 2 : 0;
  return part;
}

}  // namespace ndops::io
