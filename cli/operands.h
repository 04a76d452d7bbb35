#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ndops/catalogue.h"
#include "ndops/scalar.h"

namespace ndops::cli {

/// FILE.npy, FILE.npy:DTYPE or FILE:DTYPE:SHAPE. FILE itself may hold colons.
struct TensorFile {
  std::string path;
  std::optional<DType> dtype;
  std::optional<Dims> shape;  ///< Set for a raw file.

  static TensorFile parse(std::string_view what, std::string_view text);
  Tensor read() const;
};

/// A data input.
using Input = std::variant<Number, TensorFile>;

/// As in "x=TENSOR [axes|axis=INDICES] [keep_dims|keepdims=false]".
std::string synopsis(const Operator& op);

/// The NAME=VALUE arguments of a call, for any operator of the catalogue.
class Operands {
 public:
  /// Finds every `UsageError`, and opens no file.
  Operands(const Operator& op, std::span<const std::string> assignments);
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;

  /// Reads the files, once. The result borrows from this object.
  const Args& load(Device device);

 private:
  struct List {
    std::string_view name;
    std::optional<TensorFile> file;
    std::optional<std::vector<int64_t>> values;
  };

  void add(const Param& param, std::optional<std::string_view> text);
  void load_indices(List& list);

  std::vector<Input> inputs_;
  std::vector<List> lists_;
  std::deque<Tensor> tensors_;
  std::deque<Scalar> numbers_;
  std::vector<const View*> views_;
  Args args_;
};

}  // namespace ndops::cli
