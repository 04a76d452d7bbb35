#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "io/json.h"

// Output that stays text, whatever a file or a user put into it.
namespace ndops::cli {

using io::json_string;

using Row = std::vector<std::string>;
/// Prints `printable` cells in columns. `alignment` has an 'l' or 'r' for each; the default is 'l'.
void print_table(const std::vector<Row>& rows, std::string_view alignment = "");
/// The same for a table too long to hold: `row_at` is asked for each row twice.
void print_table(size_t num_rows, const std::function<Row(size_t)>& row_at,
                 std::string_view alignment, std::FILE* stream);

}  // namespace ndops::cli
