#include "io/publication.hpp"

#include <algorithm>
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

/// Whether it is the kernel's link to a file that is open, such as /dev/fd/1.
bool is_descriptor(const Path& path) {
  std::error_code ignored;
  const Path folder = fs::canonical(folder_of(path), ignored);
  return folder.string().starts_with("/proc/") && folder.filename() == "fd";
}

}  // namespace

Path follow_links(Path path) {
  constexpr int kMostLinks = 40;  // As in Linux itself.
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(path, ignored) && !is_descriptor(path); ++i)
    path = folder_of(path) / fs::read_symlink(path);
  return path;
}

bool is_stream(const Path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || is_descriptor(follow_links(path));
}

std::FILE* standard_stream(const Path& path) {
  const Path resolved = follow_links(path);
  if (!is_descriptor(resolved)) return nullptr;
  return resolved.filename() == "1" ? stdout : resolved.filename() == "2" ? stderr : nullptr;
}

Publication::~Publication() {
  std::error_code ignored;
  for (const Path& folder : own_folders_) fs::remove_all(folder, ignored);
}

Path Publication::draft_for(const Path& target) {
  std::string folder = folder_of(target) / ".kinfill-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) fail({errno, std::generic_category()}, target);
  return own_folders_.emplace_back(folder) / "draft";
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
  const Path resolved = follow_links(target);
  const Path draft = draft_for(resolved);
  try {
    const File file(draft, File::Mode::create_new);
    file.write(0, std::as_bytes(std::span(text)));
    file.sync();
  } catch (const std::system_error& error) {
    fail(error.code(), target);
  }
  add(draft, resolved);
}

void Publication::put_in_place() const {
  // Each file that is replaced keeps a second name until all are done, where links are allowed.
  const auto old_name = [](Path draft) { return draft += ".old"; };
  std::error_code ignored;
  std::error_code error;
  std::size_t done = 0;
  for (; done < renames_.size(); ++done) {
    const auto& [draft, target] = renames_[done];
    if (done + 1 < renames_.size()) fs::create_hard_link(target, old_name(draft), ignored);
    fs::rename(draft, target, error);
    if (error) break;
  }
  for (std::size_t i = 0; i < std::min(done + 1, renames_.size()); ++i) {
    const auto& [draft, target] = renames_[i];
    if (error && i < done) {
      fs::rename(target, draft, ignored);
      fs::rename(old_name(draft), target, ignored);
    }
    if (i + 1 < renames_.size()) fs::remove(old_name(draft), ignored);
  }
  if (error) fail(error, renames_[done].second);
}

void Publication::commit() {
  put_in_place();
  std::set<Path> folders;
  for (const auto& [draft, target] : renames_) folders.insert(folder_of(fs::absolute(target)));
  for (const Path& folder : folders) sync_folder(folder);
  for (const auto& [target, text] : streams_) {
    // Opened again, a log would have two positions, and its writers would overwrite each other.
    std::FILE* const own = standard_stream(target);
    const bool written = own != nullptr
                             ? write_now(own, text)
                             : !(std::ofstream(target, std::ios::app) << text << std::flush).fail();
    if (!written) fail({errno, std::generic_category()}, target);
  }
}

}  // namespace kinfill::io
