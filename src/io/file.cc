#include "io/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "core/fail.h"
#include "ndops/io.h"

namespace ndops::io {
namespace {

/// For the file systems that refuse mappings, or shared ones: some of FUSE and virtiofs.
Mapping read_copy(const Descriptor& file, std::string_view path, int64_t offset, int64_t size,
                  bool read_only) {
  const Tensor memory(DType::uint8, {size});
  char* const data = static_cast<char*>(memory.data);
  for (int64_t done = 0; done < size;) {
    const ssize_t got = pread(file.get(), data + done, size - done, offset + done);
    if (got == 0) fail(Error::Kind::file, "{} was cut short", path);
    if (got < 0 && errno != EINTR) fail_system("read", path, errno);
    if (got > 0) done += got;
  }
  return {data, size, memory.owner(), read_only, true};
}

}  // namespace

void fail_system(std::string_view action, std::string_view path, int code) {
  fail(Error::Kind::file, "cannot {} {}: {}", action, path, std::generic_category().message(code));
}

bool Descriptor::reset(int number) {
  const int previous = std::exchange(number_, number);
  return previous < 0 || close(previous) == 0;
}

Tensor Mapping::tensor(int64_t offset, DType dtype, Ints shape) const {
  View view(static_cast<void*>(data + offset), dtype, shape);
  view.read_only = read_only;
  return {view, owner};
}

Mapping map_file(const Descriptor& file, std::string_view path, int64_t offset, int64_t size,
                 bool read_only) {
  if (size == 0) return {.read_only = read_only};
  const int64_t lead = offset % sysconf(_SC_PAGESIZE);
  const size_t length = lead + size;
  void* start = mmap(nullptr, length, read_only ? PROT_READ : PROT_READ | PROT_WRITE,
                     read_only ? MAP_PRIVATE : MAP_SHARED, file.get(), offset - lead);
  if (start == MAP_FAILED) {
    if (errno == ENOMEM) fail_system("map", path, errno);
    return read_copy(file, path, offset, size, read_only);
  }
  // Where the file system has large folios, a fault then serves 2 MiB.
  madvise(start, length, MADV_HUGEPAGE);
  return {static_cast<char*>(start) + lead, size,
          std::shared_ptr<void>(start, [length](void* pages) { munmap(pages, length); }),
          read_only};
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(std::string path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) fail_system("read", path_, errno);
  if (S_ISDIR(status.st_mode)) fail_system("read", path_, EISDIR);
  if (!S_ISREG(status.st_mode)) {
    fail(Error::Kind::file, "cannot read {}: it is a pipe or device; save it to a file", path_);
  }
  size_ = status.st_size;
}

int64_t checked_count(std::string_view subject, Ints shape) {
  try {
    return count(Dims(shape));
  } catch (const Error& error) {
    fail(Error::Kind::file, "{}: {}", subject, error.what());
  }
}

void check_size(std::string_view path, int64_t found, int64_t needed, DType dtype, Ints shape) {
  if (found == needed) return;
  fail(Error::Kind::file, "{} is {}: {} {} takes {} bytes, but it holds {}", path,
       found < needed ? "cut short" : "too long", name(dtype), to_string(shape), needed, found);
}

Tensor read_raw(const std::string& path, DType dtype, Ints shape) {
  checked_count(path, shape);
  const InputFile file(path);
  check_size(path, file.size(), byte_count(dtype, shape), dtype, shape);
  return file.map().tensor(0, dtype, shape);
}

}  // namespace ndops::io
