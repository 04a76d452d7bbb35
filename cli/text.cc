#include "text.h"

#include <fmt/format.h>

#include <algorithm>

namespace ndops::cli {
namespace {

// A longer cell pushes the rest of its own row aside instead of widening every row.
constexpr size_t kWidestColumn = 120;

size_t characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void print_table(const std::vector<Row>& rows, std::string_view alignment) {
  print_table(
      rows.size(), [&](size_t i) { return rows[i]; }, alignment, stdout);
}

void print_table(size_t num_rows, const std::function<Row(size_t)>& row_at,
                 std::string_view alignment, std::FILE* stream) {
  std::vector<size_t> widths;
  for (size_t r = 0; r < num_rows; ++r) {
    const Row row = row_at(r);
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::clamp(characters(printable(row[i])), widths[i], kWidestColumn);
    }
  }
  for (size_t r = 0; r < num_rows; ++r) {
    const Row row = row_at(r);
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - std::min(widths[i], characters(cell)), ' ');
      line += i < alignment.size() && alignment[i] == 'r' ? padding + cell : cell + padding;
      line += "  ";
    }
    fmt::print(stream, "{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace ndops::cli
