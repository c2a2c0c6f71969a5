#include "io/publication.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <set>
#include <system_error>

#include "io/access.hpp"

namespace kinfill::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::error_code cause, const Path& target) {
  throw std::system_error(cause, "cannot write " + target.string());
}

/// A new name survives a crash only once its folder is on the disk.
void sync_folder(const Path& folder) {
  try {
    File(folder, File::Mode::read).sync();
  } catch (const std::system_error& error) {
    // A folder may be writable but not readable, and some file systems cannot sync one.
    if (error.code() != std::errc::permission_denied && error.code() != std::errc::invalid_argument)
      throw;
  }
}

}  // namespace

bool is_stream(const Path& path) {
  const std::string name = path.string();
  std::error_code ignored;
  return (name.starts_with("/dev/") && !name.starts_with("/dev/shm/")) ||
         name.starts_with("/proc/") || fs::is_other(path, ignored);
}

Publication::~Publication() {
  std::error_code ignored;
  for (const Path& folder : own_folders_) fs::remove_all(folder, ignored);
}

void Publication::add(const Path& draft, const Path& target) {
  std::vector<Path> models = sources_;
  models.push_back(target);
  restrict_access(draft, models);
  File(draft, File::Mode::read).sync();
  renames_.emplace_back(draft, target);
}

void Publication::add_text(const Path& target, std::string text) {
  if (is_stream(target)) return void(streams_.emplace_back(target, std::move(text)));
  const Path resolved = fs::weakly_canonical(target);
  std::string folder = folder_of(resolved) / ".kinfill-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail({errno, std::generic_category()}, target);
  const Path draft = own_folders_.emplace_back(folder) / "draft";
  try {
    const File file(draft, File::Mode::create_new);
    file.write(0, std::as_bytes(std::span(text)));
    file.sync();
  } catch (const std::system_error& error) {
    fail(error.code(), target);
  }
  add(draft, resolved);
}

void Publication::commit() {
  std::set<Path> folders;
  for (const auto& [draft, target] : renames_) {
    std::error_code error;
    fs::rename(draft, target, error);
    if (error) fail(error, target);
    folders.insert(folder_of(fs::absolute(target)));
  }
  for (const Path& folder : folders) sync_folder(folder);
  for (const auto& [target, text] : streams_) {
    // Standard output may be a log that has lines in it already.
    if (!(std::ofstream(target, std::ios::app) << text << std::flush))
      fail({errno, std::generic_category()}, target);
  }
}

}  // namespace kinfill::io
