#include "manifest/files.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <unordered_set>

#include "core/fail.h"
#include "manifest/read.h"
#include "manifest/text.h"

namespace ndops {
namespace manifest {
namespace {

namespace fs = std::filesystem;

fs::path full_path(const std::string& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored).lexically_normal();
}

void search(const fs::path& folder, bool strays, std::vector<Source>& sources) {
  std::error_code error, ignored;
  std::vector<fs::directory_entry> items;
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    items.push_back(*it);
  }
  if (error) sources.push_back({folder, "cannot search the folder: " + error.message()});
  std::ranges::sort(items);
  for (const fs::directory_entry& item : items) {
    const std::string& path = item.path().native();
    if (item.is_directory(ignored)) {
      if (!item.is_symlink(ignored)) search(item.path(), strays, sources);
    } else if (path.ends_with(kSuffix) ||
               (strays && path.ends_with(".json") && place_of(path).in_soc_folder)) {
      // Opening a pipe would wait for a writer.
      sources.push_back({path, item.is_other(ignored) ? "not a regular file" : ""});
    }
  }
}

/// Stops soon after the limit, as a pipe has no size to check first.
std::error_code read_bytes(const std::string& path, std::string& text) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"));
  if (!file) return {errno, std::generic_category()};
  char block[1 << 14];
  while (text.size() <= kMaxFileBytes && !std::feof(file.get())) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get())) return {errno, std::generic_category()};
  }
  return {};
}

}  // namespace

std::vector<Source> find_sources(std::span<const std::string> paths, bool strays) {
  std::vector<Source> sources;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      sources.push_back({path});
      continue;
    }
    const size_t before = sources.size();
    search(path, strays, sources);
    if (sources.size() == before) sources.push_back({path, "the folder has no *_binary.json"});
  }
  std::unordered_set<std::string> seen;
  std::erase_if(sources, [&](const Source& s) { return !seen.insert(full_path(s.path)).second; });
  return sources;
}

File read_source(const Source& source, Report& report) {
  std::string problem = source.problem, text;
  if (problem.empty()) {
    const std::error_code error = read_bytes(source.path, text);
    if (!error) return read(text, report);
    problem = "cannot read the manifest: " + error.message();
  }
  report.refuse("unreadable", {}, "{}", problem);
  return {};
}

Place place_of(const std::string& path) {
  const fs::path folder = full_path(path).parent_path(), above = folder.parent_path();
  const std::string name = folder.filename();
  Place place{.under_op_host = std::find(folder.begin(), folder.end(), "op_host") != folder.end(),
              .in_soc_folder = above.native().ends_with("/op_host/config"),
              .above_soc = above};
  if (place.in_soc_folder || name.starts_with("ascend") || name.starts_with("kirin")) {
    place.soc = name;
  }
  return place;
}

}  // namespace manifest

Manifests Manifests::load(std::span<const std::string> paths) {
  if (paths.empty()) fail(Error::Kind::value, "manifests: expected at least one file or folder");
  std::vector<manifest::File> files;
  for (const manifest::Source& source : manifest::find_sources(paths, false)) {
    manifest::Report report(source.path);
    files.push_back(manifest::read_source(source, report));
  }
  return Manifests(std::move(files));
}

}  // namespace ndops
