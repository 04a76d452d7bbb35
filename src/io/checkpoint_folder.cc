#include "io/checkpoint_folder.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <vector>

#include "core/fail.h"
#include "io/file.h"
#include "io/safetensors.h"

namespace ndops::io {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

/// The names in a folder that match a glob, in order.
Names list(const fs::path& folder, const char* pattern) {
  Names names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    // macOS leaves a hidden "._" twin beside each file that it copies.
    const std::string name = entry.path().filename();
    if (fnmatch(pattern, name.c_str(), FNM_PERIOD) == 0) names.push_back(name);
  }
  if (error) fail_system("read", folder.native(), error.value());
  std::ranges::sort(names);
  return names;
}

[[noreturn]] void refuse_several(const fs::path& folder, const Names& names, const char* kind,
                                 const char* remark = "") {
  fail(Error::Kind::file, "{} has {} {}, such as {:?} and {:?}{}; name one of them",
       folder.native(), names.size(), kind, names[0], names[1], remark);
}

/// The single files that a loader may take instead of an index. Those of
/// "model.safetensors.index.fp16.json" are "model.fp16.safetensors" and "model.safetensors".
Names single_files_for(std::string index) {
  const size_t stem = index.rfind(".safetensors");
  const std::string plain = index.substr(0, stem) + ".safetensors";
  for (const std::string_view word : {".json", ".index", ".safetensors"}) {
    index.erase(index.rfind(word), word.size());
  }
  return {index + ".safetensors", plain};
}

/// Saving a model twice, once in shards and once whole, leaves an index beside a single file.
std::string choose(const fs::path& folder, const std::string& index) {
  std::error_code ignored;
  std::set<std::string> shards;
  for (const std::string& name : single_files_for(index)) {
    std::string single = folder / name;
    if (!fs::exists(fs::symlink_status(single, ignored))) continue;
    if (shards.empty()) {
      read_shard_index(folder / index, [&](auto, const auto& shard) { shards.insert(shard); });
    }
    if (shards.contains(single)) continue;
    const auto exists = [&](const std::string& shard) { return fs::exists(shard, ignored); };
    if (std::ranges::none_of(shards, exists)) return single;
    fail(Error::Kind::file, "{} has two checkpoints, {:?} and the shards of {:?}; name one of them",
         folder.native(), name, index);
  }
  return folder / index;
}

}  // namespace

std::string find_checkpoint(const std::string& folder) {
  // A variant, such as fp16, counts only where the folder has no plain index.
  for (const char* pattern : {"*.safetensors.index.json", "*.safetensors*.index*.json"}) {
    const Names indexes = list(folder, pattern);
    if (indexes.size() > 1) refuse_several(folder, indexes, "shard indexes");
    if (indexes.size() == 1) return choose(folder, indexes[0]);
  }
  const Names files = list(folder, "*.safetensors");
  if (files.size() > 1) refuse_several(folder, files, "*.safetensors files", ", and no index");
  if (files.empty()) {
    const Names pickles = list(folder, "pytorch_model*.bin");
    fail(Error::Kind::file, "{} has no *.safetensors or *.safetensors.index.json{}", folder,
         pickles.empty() ? "" : "; save its PyTorch .bin weights as safetensors");
  }
  const size_t of = files[0].rfind("-of-");  // As in "model-00001-of-00002.safetensors".
  if (of != std::string::npos && std::strtol(&files[0][of + 4], nullptr, 10) > 1) {
    fail(Error::Kind::file,
         "{} has the shard {:?}, but no index and no other shard; name the file to read it alone",
         folder, files[0]);
  }
  return fs::path(folder) / files[0];
}

void read_shard_index(const std::string& path,
                      const std::function<void(std::string_view, const std::string&)>& visit) {
  const InputFile index(path);
  if (index.size() > kMaxHeaderBytes) {
    fail(Error::Kind::file, "{} has {} bytes; the limit for an index is {}", path, index.size(),
         kMaxHeaderBytes);
  }
  const fs::path folder = fs::path(path).parent_path();
  parse_shard_index(index.map().bytes(), path, [&](auto tensor, auto shard) {
    visit(tensor, folder / fs::path(shard).lexically_normal());
  });
}

}  // namespace ndops::io
