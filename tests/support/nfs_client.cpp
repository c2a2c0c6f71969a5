// Preloaded into a rank, this makes it cache the files of a working folder as a node does on NFS:
//
// - Reads come from a copy that is taken when the file is opened.
// - Writes reach the real file only at fsync or close, and then as whole pages of that copy.
// - A write with O_DSYNC goes straight through, and only its own bytes do.
//
// With LOSE_A_PAGE_OF=NAME, one cached page of that file, though not its first, never arrives, as
// on a broken server.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

struct Cache {
  std::string bytes;
  std::set<std::size_t> dirty_pages;
  bool loses_a_page = false;

  void write_back(int descriptor) {
    const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    for (const std::size_t page : dirty_pages) {
      const std::string_view part = std::string_view(bytes).substr(page * size, size);
      if (page > 0 && std::exchange(loses_a_page, false)) continue;
      REAL(pwrite)(descriptor, part.data(), part.size(), static_cast<off_t>(page * size));
    }
    dirty_pages.clear();
  }
};

/// By descriptor. It is never destroyed, since files are still closed at exit.
std::map<int, Cache>& caches() {
  static auto* all = new std::map<int, Cache>;
  return *all;
}
std::recursive_mutex mutex;

/// Calls `cached` with the descriptor's cache if it has one, or else `plain`.
template <class Cached, class Plain>
auto route(int descriptor, const Cached& cached, const Plain& plain) {
  std::unique_lock lock(mutex);
  const auto found = caches().find(descriptor);
  if (found != caches().end()) return cached(found->second);
  lock.unlock();
  return plain();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, concurrency-mt-unsafe)
#pragma GCC visibility push(default)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const int descriptor = REAL(open)(path, flags, (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0);
  va_end(rest);
  const std::string_view name = path;
  // HDF5 itself, which does not ask for O_CLOEXEC, only ever has a file to itself.
  if (descriptor < 0 || name.find(".kinfill/") == std::string_view::npos ||
      name.ends_with("/owner") || (flags & O_CLOEXEC) == 0 || (flags & O_DSYNC) != 0) {
    return descriptor;
  }
  Cache cache;
  cache.bytes.resize(static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END)));
  REAL(pread)(descriptor, cache.bytes.data(), cache.bytes.size(), 0);
  const char* lossy = std::getenv("LOSE_A_PAGE_OF");
  cache.loses_a_page = lossy != nullptr && name.find(lossy) != std::string_view::npos;
  const std::scoped_lock lock(mutex);
  caches()[descriptor] = std::move(cache);
  return descriptor;
}

ssize_t pwrite(int descriptor, const void* bytes, std::size_t count, off_t offset) {
  const auto write = [&](Cache& cache) {
    const auto start = static_cast<std::size_t>(offset);
    const auto size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    cache.bytes.resize(std::max(cache.bytes.size(), start + count));
    cache.bytes.replace(start, count, static_cast<const char*>(bytes), count);
    for (std::size_t page = start / size; page * size < start + count; ++page)
      cache.dirty_pages.insert(page);
    return static_cast<ssize_t>(count);
  };
  return route(descriptor, write, [&] { return REAL(pwrite)(descriptor, bytes, count, offset); });
}

ssize_t pread(int descriptor, void* bytes, std::size_t count, off_t offset) {
  const auto read = [&](const Cache& cache) {
    const std::size_t start = std::min(cache.bytes.size(), static_cast<std::size_t>(offset));
    return static_cast<ssize_t>(cache.bytes.copy(static_cast<char*>(bytes), count, start));
  };
  return route(descriptor, read, [&] { return REAL(pread)(descriptor, bytes, count, offset); });
}

int fstat(int descriptor, struct stat* status) noexcept {
  const int result = REAL(fstat)(descriptor, status);
  route(
      descriptor,
      [&](const Cache& cache) {
        status->st_size = std::max(status->st_size, static_cast<off_t>(cache.bytes.size()));
      },
      [] {});
  return result;
}

int fsync(int descriptor) {
  route(
      descriptor, [&](Cache& cache) { cache.write_back(descriptor); }, [] {});
  return REAL(fsync)(descriptor);
}

int close(int descriptor) {
  const auto forget = [&](Cache& cache) {
    cache.write_back(descriptor);
    caches().erase(descriptor);
  };
  route(descriptor, forget, [] {});
  return REAL(close)(descriptor);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, concurrency-mt-unsafe)
