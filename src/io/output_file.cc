#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <random>

#include "core/fail.h"
#include "io/file.h"
#include "ndops/io.h"

namespace ndops::io {
namespace {

// The names that a signal handler must remove. Outputs beyond these are left behind by a signal.
std::atomic<const char*> unfinished[16];

void replace_unfinished(const char* from, const char* to) {
  for (auto& slot : unfinished) {
    if (const char* expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

/// Where a chain of links ends, whether or not a file is there.
std::filesystem::path follow_links(std::filesystem::path path) {
  for (std::error_code error;;) {
    const auto next = std::filesystem::read_symlink(path, error);
    if (error) return path;
    path = path.parent_path() / next;
  }
}

bool is_open_as(const struct stat& file, int descriptor) {
  struct stat other {};
  return fstat(descriptor, &other) == 0 && other.st_dev == file.st_dev &&
         other.st_ino == file.st_ino;
}

}  // namespace

struct OutputFile::State {
  std::string path;
  int64_t size = 0;
  Descriptor file;

  Descriptor stream;  // Set where the bytes are sent on, and nothing is renamed.
  bool standard_output = false;

  std::string target;     // `path` behind any links.
  std::string temporary;  // The name that `file` has, or gets just before the rename.
  bool named = false;
  bool replaces = false;

  /// By offset, what `map` gave out that is only a copy of the file's bytes.
  std::vector<std::pair<int64_t, Mapping>> copies;

  ~State() {
    if (named) unlink(temporary.c_str());
    replace_unfinished(temporary.c_str(), nullptr);
  }

  void check(bool succeeded) const {
    if (!succeeded) fail_system("write", path, errno);
  }

  void send(const Descriptor& to, std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t sent = ::write(to.get(), bytes.data(), bytes.size());
      check(sent >= 0 || errno == EINTR);
      if (sent > 0) bytes.remove_prefix(sent);
    }
  }

  Mapping map(int64_t offset, int64_t bytes, bool read_only) const {
    if (offset < 0 || offset > size - bytes) {
      fail(Error::Kind::value, "{} has no {} bytes at offset {}", path, bytes, offset);
    }
    return map_file(file, path, offset, bytes, read_only);
  }

  void open_stream() {
    stream.reset(standard_output ? dup(STDOUT_FILENO) : open(path.c_str(), O_WRONLY | O_CLOEXEC));
    check(bool(stream));
    file.reset(memfd_create("ndops", MFD_CLOEXEC));
    check(bool(file));
  }

  void open_beside(const struct stat& old) {
    target = follow_links(path);
    const auto folder = ("." / std::filesystem::path(target)).parent_path();
    std::random_device random;
    temporary = folder / fmt::format("ndops-{:08x}{:08x}.part", random(), random());
    replace_unfinished(nullptr, temporary.c_str());

    const mode_t mode = replaces ? 0600 : 0666;
    file.reset(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
    if (!file) {  // As on NFS.
      file.reset(open(temporary.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
      check(bool(file));
      named = true;
    }
    if (!replaces) return;
    // The old group's rights must not pass to another group.
    const bool same_group =
        fchown(file.get(), old.st_uid, old.st_gid) == 0 || fchown(file.get(), -1, old.st_gid) == 0;
    fchmod(file.get(), old.st_mode & (same_group ? 0777 : 0707));
  }

  void rename_into_place() {
    // Otherwise a power cut could leave neither the old contents nor the new.
    if (replaces) check(fsync(file.get()) == 0);
    if (!named) {
      const std::string self = fmt::format("/proc/self/fd/{}", file.get());
      check(linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary.c_str(), AT_SYMLINK_FOLLOW) == 0);
      named = true;
    }
    check(file.reset());
    check(rename(temporary.c_str(), target.c_str()) == 0);
    named = false;
  }
};

OutputFile::OutputFile(const std::string& path, int64_t size) : state_(std::make_unique<State>()) {
  State& s = *state_;
  s.path = path;
  s.size = size;
  struct stat old {};
  s.replaces = stat(path.c_str(), &old) == 0;
  s.check(s.replaces || (errno == ENOENT && !path.empty()));
  s.standard_output = s.replaces && !S_ISCHR(old.st_mode) && is_open_as(old, STDOUT_FILENO);
  if (s.standard_output || (s.replaces && !S_ISREG(old.st_mode))) {
    s.open_stream();
  } else {
    s.check(!s.replaces || access(path.c_str(), W_OK) == 0);
    s.open_beside(old);
  }
  if (const int code = size == 0 ? 0 : posix_fallocate(s.file.get(), 0, size)) {
    fail_system(fmt::format("write {} bytes to", size), path, code);
  }
}

OutputFile::~OutputFile() = default;

void OutputFile::write(int64_t offset, std::string_view bytes) {
  state_->check(lseek(state_->file.get(), offset, SEEK_SET) >= 0);
  state_->send(state_->file, bytes);
}

Tensor OutputFile::map(int64_t offset, DType dtype, Ints shape) {
  const Mapping bytes = state_->map(offset, byte_count(dtype, shape), false);
  if (bytes.is_copy) state_->copies.emplace_back(offset, bytes);
  return bytes.tensor(0, dtype, shape);
}

Tensor OutputFile::read(int64_t offset, DType dtype, Ints shape) const {
  return state_->map(offset, byte_count(dtype, shape), true).tensor(0, dtype, shape);
}

void OutputFile::commit() {
  State& s = *state_;
  for (const auto& [offset, copy] : s.copies) write(offset, copy.bytes());
  if (!s.stream) return s.rename_into_place();
  s.send(s.stream, s.map(0, s.size, true).bytes());
  s.check(s.stream.reset());
}

bool OutputFile::is_standard_output() const { return state_->standard_output; }

void discard_unfinished_outputs() noexcept {
  for (auto& slot : unfinished) {
    if (const char* name = slot.load()) unlink(name);
  }
}

}  // namespace ndops::io
