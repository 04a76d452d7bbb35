#include "manifest/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace ndops::manifest {
namespace {

constexpr size_t kLongestShown = 300;
constexpr size_t kLongestCompared = 40;

/// Case and underscores are the commonest slips, and count for nothing.
std::string folded(std::string_view text) {
  std::string result;
  for (unsigned char c : text) {
    if (c != '_') result += static_cast<char>(std::tolower(c));
  }
  return result;
}

/// The fewest insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
size_t edit_distance(std::string_view a, std::string_view b) {
  size_t d[kLongestCompared + 1][kLongestCompared + 1];
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        d[i][j] = i + j;
        continue;
      }
      d[i][j] =
          std::min({d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        d[i][j] = std::min(d[i][j], d[i - 2][j - 2] + 1);
      }
    }
  }
  return d[a.size()][b.size()];
}

}  // namespace

std::string quote(std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, kLongestShown),
                     text.size() > kLongestShown ? "..." : "");
}

std::string shown(std::string_view text) {
  return printable(text.substr(0, kLongestShown)) + (text.size() > kLongestShown ? "..." : "");
}

std::string join(std::span<const std::string> items, std::string_view last) {
  std::string result;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) result += i + 1 == items.size() ? last : ", ";
    result += items[i];
  }
  return result;
}

std::optional<std::string_view> closest(std::string_view text, Names names) {
  if (text.size() > kLongestCompared) return std::nullopt;
  const std::string word = folded(text);
  std::optional<std::string_view> best;
  size_t bound = word.size() < 3 ? 1 : word.size() < 6 ? 2 : 3;
  for (std::string_view name : names) {
    if (name.size() > kLongestCompared) continue;
    const size_t distance = edit_distance(word, folded(name));
    if (distance < bound) {
      best = name;
      bound = distance;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view name) { return "; did you mean " + quote(name) + "?"; }

std::string advice(std::string_view text, Names names) {
  if (const auto name = closest(text, names)) return did_you_mean(*name);
  std::vector<std::string> all;
  for (std::string_view name : names) all.push_back(shown(name));
  return "; expected " + (all.empty() ? "none" : join(all, " or "));
}

}  // namespace ndops::manifest
