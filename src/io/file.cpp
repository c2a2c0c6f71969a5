#include "io/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <system_error>

namespace kinfill::io {
namespace {

int flags_for(File::Mode mode) {
  if (mode == File::Mode::read) return O_RDONLY;
  if (mode == File::Mode::synchronous) return O_WRONLY | O_DSYNC;
  return O_RDWR | O_CREAT | (mode == File::Mode::create_new ? O_EXCL : 0);
}

}  // namespace

File::File(Path path, Mode mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags_for(mode) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail(mode == Mode::read ? "open" : "write");
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::fail(const char* action) const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", action, path_.string()));
}

std::uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("measure");
  return static_cast<std::uint64_t>(status.st_size);
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (done == 0) errno = ENODATA;
    if (done <= 0) fail("read");
    bytes = bytes.subspan(static_cast<std::size_t>(done));
    offset += static_cast<std::uint64_t>(done);
  }
}

void File::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  for (std::size_t written = 0; written < bytes.size();) {
    const ssize_t done = pwrite(descriptor_, &bytes[written], bytes.size() - written,
                                static_cast<off_t>(offset + written));
    if (done < 0) fail("write");
    written += static_cast<std::size_t>(done);
  }
  if (bytes.size() >= kMiB) start_sync({offset, offset + bytes.size()});
}

void File::start_sync(Range bytes) const {
  sync_file_range(descriptor_, static_cast<off_t>(bytes.begin), static_cast<off_t>(bytes.size()),
                  SYNC_FILE_RANGE_WRITE);
}

void File::allocate(std::uint64_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("write");
  if (size > 0 && fallocate(descriptor_, 0, 0, static_cast<off_t>(size)) != 0 &&
      errno != EOPNOTSUPP) {
    fail("write");
  }
}

void File::sync() const {
  if (fsync(descriptor_) != 0) fail("write");
}

void File::lock() const { flock(descriptor_, LOCK_EX); }

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it now.
  return value != nullptr ? value : "";
}

std::string read_text(const Path& path) {
  std::ifstream stream(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

bool write_now(std::FILE* stream, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() &&
         std::fflush(stream) == 0;
}

bool is_locked(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return locked;
}

Path folder_of(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

std::uint64_t change_stamp(const Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return 0;
  return std::hash<std::string>{}(fmt::format("{} {} {} {}", status.st_ino, status.st_size,
                                              status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

bool same_file(const Path& a, const Path& b) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (fs::exists(b, ignored)) return fs::equivalent(a, b, ignored);
  const Path resolved = fs::weakly_canonical(fs::absolute(a, ignored), ignored);
  return !resolved.empty() && resolved == fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

}  // namespace kinfill::io
