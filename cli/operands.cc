#include "operands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "ndops/io.h"
#include "ndops/manifest.h"
#include "ndops/ops.h"
#include "values.h"

namespace ndops::cli {
namespace {

/// Removes and returns what follows the last colon.
std::optional<std::string_view> take_suffix(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {};
  return std::exchange(text, text.substr(0, colon)).substr(colon + 1);
}

/// The kind of value that a parameter takes, or its default.
std::string placeholder(const Param& param) {
  if (param.kind == Param::Kind::flag) return param.default_value != 0 ? "true" : "false";
  const bool is_number = param.kind == Param::Kind::integer || param.kind == Param::Kind::real;
  if (is_number && !param.required) return fmt::to_string(param.default_value);
  const char* kinds[] = {"TENSOR", "INDICES", "LIST", "", "DTYPE", "INTEGER", "NUMBER"};
  return kinds[static_cast<int>(param.kind)];
}

template <class T>
T parse_number(const Param& param, std::string_view text, const char* expected) {
  if (const std::optional<T> number = to_number<T>(text)) return *number;
  throw UsageError(fmt::format("{}: expected {}, got '{}'", param.name, expected, text));
}

Input parse_input(std::string_view what, std::string_view text) {
  if (const auto number = to_number<int64_t>(text)) return *number;
  if (const auto number = to_number<uint64_t>(text)) return *number;
  if (const auto number = to_number<double>(text)) return *number;
  return TensorFile::parse(what, text);
}

}  // namespace

std::string synopsis(const Operator& op) {
  std::vector<std::string> words;
  for (const Param& param : op.info.params) {
    const std::string word = fmt::format("{}{}{}={}", param.name, param.alias.empty() ? "" : "|",
                                         param.alias, placeholder(param));
    words.push_back(param.required ? word : '[' + word + ']');
  }
  return fmt::to_string(fmt::join(words, " "));
}

TensorFile TensorFile::parse(std::string_view what, std::string_view text) {
  std::string_view path = text;
  if (io::is_npy_name(path)) return {std::string(path)};
  const auto last = take_suffix(path);
  if (io::is_npy_name(path)) return {std::string(path), parse_dtype(what, *last)};
  const auto dtype = take_suffix(path);
  if (!dtype || path.empty() || io::is_npy_name(path)) {
    throw UsageError(fmt::format(
        "{}: expected FILE.npy, FILE.npy:DTYPE or, for a raw file, FILE:DTYPE:SHAPE; got '{}'",
        what, text));
  }
  return {std::string(path), parse_dtype(what, *dtype), parse_shape(what, *last)};
}

Tensor TensorFile::read() const {
  return shape ? io::read_raw(path, *dtype, *shape) : io::read_npy(path, dtype);
}

Operands::Operands(const Operator& op, std::span<const std::string> assignments) {
  const auto refuse = [&](std::string_view problem, std::string_view name) {
    throw UsageError(
        fmt::format("{}: {} '{}'; it takes {}", op.info.name, problem, name, synopsis(op)));
  };
  const auto params = op.info.params;
  std::vector<std::optional<std::string_view>> texts(params.size());
  for (const std::string_view assignment : assignments) {
    const size_t equals = assignment.find('=');
    if (equals == assignment.npos) refuse("no NAME= before", assignment);
    const auto name = assignment.substr(0, equals), value = assignment.substr(equals + 1);
    const auto param = std::ranges::find_if(params, [&](const Param& p) {
      return name == p.name || (name == p.alias && !name.empty());
    });
    if (param == params.end()) refuse("unknown name", name);
    if (std::exchange(texts[param - params.begin()], value)) refuse("two values for", name);
  }
  for (size_t i = 0; i < params.size(); ++i) {
    if (params[i].required && !texts[i]) refuse("no value for", params[i].name);
    add(params[i], texts[i]);
  }
}

void Operands::add(const Param& param, std::optional<std::string_view> text) {
  args_.set_default(param);
  switch (param.kind) {
    case Param::Kind::tensor:
      inputs_.push_back(text ? parse_input(param.name, *text) : Input(param.default_value));
      break;
    case Param::Kind::indices:
    case Param::Kind::list: {
      List& list = lists_.emplace_back(List{param.name});
      if (!text) break;
      if (param.kind == Param::Kind::list) {
        list.values = parse_list(param.name, *text, "x,");
      } else if (io::is_npy_name(*text) || text->find(':') != std::string_view::npos) {
        list.file = TensorFile::parse(param.name, *text);
      } else {
        list.values = parse_list(param.name, *text);
      }
      break;
    }
    case Param::Kind::flag:
      if (text) args_.flags[param.slot] = parse_flag(param.name, *text);
      break;
    case Param::Kind::integer:
      if (text) args_.integers[param.slot] = parse_number<int64_t>(param, *text, "an integer");
      break;
    case Param::Kind::real:
      if (text) args_.reals[param.slot] = parse_number<double>(param, *text, "a number");
      break;
    case Param::Kind::dtype:
      if (text) args_.dtype = parse_dtype(param.name, *text);
      break;
  }
}

void Operands::load_indices(List& list) {
  const Tensor x = list.file->read();
  list.values.emplace();
  const bool is_index = x.dtype == DType::int32 || x.dtype == DType::int64;
  if (!is_index && x.size() == 0) return;  // NumPy makes `[]` float64.
  if (!is_index || x.rank() > 1 || x.size() > kMaxRank) {
    fail(Error::Kind::value, "{}: {} holds {} {}; expected a list of up to {} int32 or int64",
         list.name, list.file->path, name(x.dtype), to_string(x.shape), kMaxRank);
  }
  if (args_.index_dtype.value_or(x.dtype) != x.dtype) {
    fail(Error::Kind::dtype, "{}: {} holds {}, but the other indices are {}; they must agree",
         list.name, list.file->path, name(x.dtype), name(*args_.index_dtype));
  }
  args_.index_dtype = x.dtype;
  list.values->resize(x.size());
  const ManifestScope whole_catalogue(std::nullopt);  // This cast is no part of the call.
  cast(x, View(static_cast<void*>(list.values->data()), DType::int64, x.shape));
}

const Args& Operands::load(Device device) {
  for (size_t i = 0; i < lists_.size(); ++i) {
    if (lists_[i].file) load_indices(lists_[i]);
    if (lists_[i].values) args_.lists[i] = Ints(*lists_[i].values);
  }
  if (!args_.index_dtype) args_.index_dtype = DType::int64;

  for (const Input& input : inputs_) {
    if (const Number* number = std::get_if<Number>(&input)) {
      views_.push_back(&numbers_.emplace_back(*number));
      continue;
    }
    const Tensor x = std::get<TensorFile>(input).read();
    views_.push_back(&tensors_.emplace_back(device.is_cuda() ? copy(x, device) : x));
  }
  args_.tensors = views_;
  return args_;
}

}  // namespace ndops::cli
