#include "io/publication.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <set>
#include <stdexcept>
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

struct Contents {
  std::vector<Path> files;
  std::vector<Path> folders;
};

/// A file, or a folder and all that is in it.
Contents contents_of(const Path& path) {
  if (!fs::is_directory(fs::symlink_status(path))) return {{path}, {}};
  Contents contents{{}, {path}};
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path))
    (entry.is_directory() ? contents.folders : contents.files).push_back(entry.path());
  return contents;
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
  std::ranges::copy(contents_of(target).files, std::back_inserter(models));
  const Contents drafts = contents_of(draft);
  restrict_access(drafts.files, models);
  if (fs::is_directory(target)) restrict_access({&draft, 1}, {&target, 1});
  for (const Path& file : drafts.files) File(file, File::Mode::read).sync();
  for (const Path& folder : drafts.folders) sync_folder(folder);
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

Path Publication::keep_old(const Path& target, bool may_stay) {
  if (!fs::exists(fs::symlink_status(target))) return {};
  Path old = draft_for(target).replace_filename(target.filename());
  // A link leaves the target in place meanwhile, but not every file system has them.
  std::error_code error;
  if (may_stay) fs::create_hard_link(target, old, error);
  if (!may_stay || error) fs::rename(target, old, error);
  if (error) fail(error, target);
  return old;
}

void Publication::put_in_place() {
  std::vector<Path> old;
  std::size_t done = 0;
  std::error_code error;
  try {
    for (; done < renames_.size(); ++done) {
      const auto& [draft, target] = renames_[done];
      const bool is_folder = fs::is_directory(draft);  // Renaming one replaces nothing.
      if (is_folder || done + 1 < renames_.size()) old.push_back(keep_old(target, !is_folder));
      fs::rename(draft, target, error);
      if (error) fail(error, target);
    }
  } catch (const std::system_error& failure) {
    std::string stranded;
    for (std::size_t i = 0; i < old.size(); ++i) {
      const auto& [draft, target] = renames_[i];
      if (i < done) fs::rename(target, draft, error);
      if (old[i].empty()) continue;
      fs::rename(old[i], target, error);
      if (!error) continue;
      std::erase(own_folders_, old[i].parent_path());
      stranded += "; the earlier " + target.string() + " is kept as " + old[i].string();
    }
    if (stranded.empty()) throw;
    throw std::runtime_error(failure.what() + stranded);
  }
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
