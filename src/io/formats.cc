#include "io/formats.h"

#include <utility>

#include "core/fail.h"
#include "core/text.h"
#include "ndops/io.h"

namespace ndops::io {
namespace {

constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
    {"PK\3\4",
     "a zip archive, such as .npz or PyTorch's .bin and .pt; unzip its .npy files, or save it as "
     "safetensors"},
    {"\x80\2", "a Python pickle, such as PyTorch's older .bin; save it as safetensors"},
    {"\x80\4\x95", "a Python pickle; save its arrays as .npy or safetensors"},
    {"\x80\5\x95", "a Python pickle; save its arrays as .npy or safetensors"},
    {"\x93NUMPY", "a .npy file, which holds one tensor"},
    {"GGUF", "a GGUF file, which ndops does not read"},
    {"\x89HDF", "an HDF5 file, which ndops does not read"},
    {"\x1F\x8B\x08", "compressed with gzip; decompress it"},
    {"\x28\xB5\x2F\xFD", "compressed with zstd; decompress it"},
    {"<!DOCTYPE", "a web page, as a failed download leaves"},
    {"<!doctype", "a web page, as a failed download leaves"},
    {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the file"},
};

/// Formats with a structure of their own, in which users keep tensors or tables.
constexpr std::string_view kExtensions[] = {
    ".npy",  ".npz",  ".safetensors", ".pt",     ".pth",  ".ckpt",    ".pkl",   ".pickle",
    ".onnx", ".pb",   ".gguf",        ".h5",     ".hdf5", ".mat",     ".nc",    ".zarr",
    ".csv",  ".tsv",  ".txt",         ".json",   ".xlsx", ".parquet", ".arrow", ".feather",
    ".zip",  ".tar",  ".gz",          ".bz2",    ".xz",   ".zst",     ".png",   ".jpg",
    ".tif",  ".tiff", ".wav",         ".msgpack"};

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         equal_ignoring_case(path.substr(path.size() - extension.size()), extension);
}

}  // namespace

bool is_npy_name(std::string_view path) { return has_extension(path, ".npy"); }

std::optional<std::string_view> recognise(std::string_view start) {
  for (const auto& [signature, description] : kSignatures) {
    if (start.starts_with(signature)) return description;
  }
  return std::nullopt;
}

void check_output_name(std::string_view path, std::string_view extension, std::string_view advice) {
  for (const std::string_view other : kExtensions) {
    if (other == extension || !has_extension(path, other)) continue;
    fail(Error::Kind::file, "cannot write {}: this output is not in the {} format; {}", path, other,
         advice);
  }
}

}  // namespace ndops::io
