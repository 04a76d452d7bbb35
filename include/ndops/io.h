#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ndops/tensor.h"

// Tensors in files: NumPy's .npy, raw elements and safetensors. Files are memory-mapped, so one
// that another process cuts short while it is in use raises SIGBUS.
namespace ndops::io {

/// Reads versions 1 to 3, in either element order and byte order. The result is read-only.
///
/// `dtype` names a type that NumPy lacks, where the file holds it as opaque bytes or as integers of
/// the same width; for any other file it must be the file's own. float4 takes a byte per element.
NDOPS_API Tensor read_npy(const std::string& path, std::optional<DType> dtype = {});

/// Reads row-major, little-endian elements that fill the file. The result is read-only.
NDOPS_API Tensor read_raw(const std::string& path, DType dtype, Ints shape);

/// Whether `path` ends in ".npy", in either case.
NDOPS_API bool is_npy_name(std::string_view path);

/// A file that appears whole or not at all: it is written beside `path`, and renamed by `commit`.
///
/// It follows links and keeps the permissions of the file that it replaces. A pipe, a device or the
/// standard output is not replaced, but sent the bytes by `commit`.
class NDOPS_API OutputFile {
 public:
  /// Reserves `size` zero bytes, so that a full disk shows before any work is done.
  OutputFile(const std::string& path, int64_t size);
  ~OutputFile();

  void write(int64_t offset, std::string_view bytes);
  /// Writable row-major elements that start `offset` bytes into the file. They may reach it only
  /// at `commit`, so use no other function on the same bytes.
  Tensor map(int64_t offset, DType dtype, Ints shape);
  /// Read-only row-major elements: what `write` has stored there so far.
  Tensor read(int64_t offset, DType dtype, Ints shape) const;
  void commit();

  bool is_standard_output() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// For a signal handler that ends the process. An unfinished `OutputFile` has no name on most file
/// systems; this removes those that have one.
NDOPS_API void discard_unfinished_outputs() noexcept;

/// An `OutputFile` for one tensor, as .npy if `is_npy_name(path)`, else raw; a name such as
/// "y.npz" is an error. Operators write straight into it: `neg(x, output.view());
/// output.commit();`.
class NDOPS_API TensorOutput {
 public:
  TensorOutput(const std::string& path, DType dtype, Ints shape);

  const View& view() const { return elements_; }
  void commit();
  bool is_standard_output() const { return file_->is_standard_output(); }

 private:
  std::optional<OutputFile> file_;
  Tensor elements_;
  std::optional<Tensor> unpacked_;  // Where float4 goes in a .npy file.
};

/// A tensor's entry in a safetensors header.
struct StoredTensor {
  std::string name;
  std::string type;  ///< As the format spells it: "BF16".
  std::vector<int64_t> shape;
  int64_t begin = 0, end = 0;  ///< Bytes from the start of the file.
  int shard = 0;

  /// An error for the format's types that ndops lacks, such as "F6_E2M3".
  NDOPS_API DType dtype() const;
};

inline constexpr int64_t kMaxHeaderBytes = 100'000'000;
inline constexpr size_t kMaxCheckpointTensors = 400'000;

/// A safetensors file, a shard index, or a folder that holds one of them. The constructor checks
/// every header against its file and the index, and reads no elements.
class NDOPS_API Checkpoint {
 public:
  explicit Checkpoint(const std::string& path);
  ~Checkpoint();

  /// By shard, then in the order of their bytes.
  std::span<const StoredTensor> tensors() const;
  /// The shards, then the index if there is one.
  std::span<const std::string> files() const;

  /// Read-only row-major elements, from element number `first` of `tensor`. Reading a checkpoint
  /// in order keeps only a window of it in memory, beyond the parts that the caller holds.
  Tensor read(const StoredTensor& tensor, int64_t first, Ints shape);
  Tensor read(const StoredTensor& tensor) { return read(tensor, 0, tensor.shape); }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// An `OutputFile` in the safetensors format.
class NDOPS_API SafetensorsOutput {
 public:
  struct Entry {
    std::string_view name;
    DType dtype;
    Dims shape;
  };
  /// `entry(i)` describes tensor number `i` of `count`.
  SafetensorsOutput(const std::string& path, size_t count,
                    const std::function<Entry(size_t)>& entry);

  /// Stores row-major CPU elements from element number `first` of tensor number `index`, whose
  /// elements start as zeros. A part of float4 must be whole bytes.
  void write(size_t index, int64_t first, const View& part);
  /// What is stored there so far, read-only.
  Tensor read(size_t index, int64_t first, Ints shape);
  void commit() { file_->commit(); }
  bool is_standard_output() const { return file_->is_standard_output(); }

 private:
  struct Place {
    int64_t offset, size;
    DType dtype;
  };
  int64_t locate(size_t index, int64_t first, int64_t size) const;

  std::vector<Place> places_;
  std::optional<OutputFile> file_;
};

}  // namespace ndops::io
