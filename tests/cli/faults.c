// Preloaded into ndops, to bring about at a known moment what a test cannot time.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// NO_TMPFILE: a file system without unnamed files, such as NFS.
int open(const char* path, int flags, ...) {
  if ((flags & O_TMPFILE) == O_TMPFILE && getenv("NO_TMPFILE")) return errno = EOPNOTSUPP, -1;
  va_list rest;
  va_start(rest, flags);
  const int mode = va_arg(rest, int);
  va_end(rest);
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

// NO_SHARED_MAP: a file system that refuses shared mappings. NO_MAP: one that refuses all.
void* mmap(void* at, size_t size, int protection, int flags, int file, off_t offset) {
  if (file >= 0 && (getenv("NO_MAP") || ((flags & MAP_SHARED) && getenv("NO_SHARED_MAP")))) {
    return errno = ENODEV, MAP_FAILED;
  }
  return (void*)syscall(SYS_mmap, at, size, protection, flags, file, offset);
}

// Once the output is open. FULL: no space is left. CUT: another process empties that file.
int posix_fallocate(int file, off_t offset, off_t size) {
  if (getenv("FULL")) return ENOSPC;
  if (getenv("CUT") && truncate(getenv("CUT"), 0) != 0) abort();
  return ftruncate(file, offset + size);
}

// Once it is written. SIGNAL: that signal arrives. FULL_LATE: the server has no space after all.
int fsync(int file) {
  if (getenv("SIGNAL")) raise(atoi(getenv("SIGNAL")));
  if (getenv("FULL_LATE")) return errno = ENOSPC, -1;
  return (int)syscall(SYS_fsync, file);
}
