#include "values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <optional>

#include "command.h"
#include "core/text.h"

namespace ndops::cli {
namespace {

std::string_view trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::optional<std::vector<int64_t>> to_integers(std::string_view text, const char* separators) {
  text = trim(text);
  if ((text.starts_with('[') && text.ends_with(']')) ||
      (text.starts_with('(') && text.ends_with(')'))) {
    text = trim(text.substr(1, text.size() - 2));
  }
  std::vector<int64_t> values;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    const auto value = to_number<int64_t>(trim(text.substr(0, end)));
    if (!value || text.substr(end) == "x") return {};
    values.push_back(*value);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return values;
}

}  // namespace

std::vector<int64_t> parse_list(std::string_view what, std::string_view text,
                                const char* separators) {
  if (auto values = to_integers(text, separators)) return *values;
  throw UsageError(fmt::format("{}: expected 64-bit integers such as 0,-1, got '{}'", what, text));
}

Dims parse_shape(std::string_view what, std::string_view text) {
  const auto extents = to_integers(text, "x,");
  if (!extents || std::ranges::any_of(*extents, [](int64_t extent) { return extent < 0; })) {
    throw UsageError(fmt::format("{}: expected extents such as 64x128, got '{}'", what, text));
  }
  if (extents->size() > kMaxRank) {
    throw UsageError(
        fmt::format("{}: {} axes are too many; the limit is {}", what, extents->size(), kMaxRank));
  }
  return Ints(*extents);
}

bool parse_flag(std::string_view what, std::string_view text) {
  if (const auto flag = to_bool(text)) return *flag;
  throw UsageError(fmt::format("{}: expected true or false, got '{}'", what, text));
}

DType parse_dtype(std::string_view what, std::string_view text) {
  return as_usage([&] { return ndops::parse_dtype(text); }, fmt::format("{}: ", what));
}

Device parse_device(std::string_view text) {
  if (text == "cpu") return Device::cpu();
  if (text == "cuda") return Device::cuda();
  if (text.starts_with("cuda:")) {
    if (const auto index = to_number<uint8_t>(text.substr(5))) return Device::cuda(*index);
  }
  throw UsageError(fmt::format("--device: expected cpu, cuda or cuda:N, got '{}'", text));
}

const Operator& parse_operator(std::string_view text) {
  if (const Operator* op = find_operator(text)) return *op;
  std::vector<std::string_view> names;
  for (const Operator* op : catalogue()) names.push_back(op->info.name);
  throw UsageError(
      fmt::format("unknown operator '{}'; expected one of {}", text, fmt::join(names, ", ")));
}

}  // namespace ndops::cli
