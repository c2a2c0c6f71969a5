#include "job/destination.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "io/publication.hpp"
#include "kinfill/error.hpp"
#include "schema/flags.hpp"

namespace kinfill::job {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const io::Path& file, std::string_view why) {
  throw InputError(fmt::format("cannot write {}: {}", file.string(), why));
}

void check_writable(const io::Path& file, const io::Path& file_or_its_folder) {
  if (access(file_or_its_folder.c_str(), W_OK) != 0)
    refuse(file, std::generic_category().message(errno));
}

/// A file is replaced by renaming another onto it, which is for its folder to allow.
void check_replaceable(const io::Path& file, const io::Path& place) {
  check_writable(file, io::folder_of(place));
  struct stat folder {};
  struct stat old {};
  const uid_t user = geteuid();
  if (stat(io::folder_of(place).c_str(), &folder) == 0 && (folder.st_mode & S_ISVTX) != 0 &&
      lstat(place.c_str(), &old) == 0 && user != 0 && user != old.st_uid && user != folder.st_uid) {
    refuse(file, "in that folder, only its owner may replace it");
  }
}

void check_destination(const io::Path& file, std::span<const io::Path> keep,
                       bool may_be_folder = false) {
  for (const io::Path& kept : keep) {
    if (io::same_file(file, kept))
      refuse(file, fmt::format("it is the same file as {}; choose another name", kept.string()));
  }
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (!file.has_filename() || (fs::is_directory(status) && !may_be_folder))
    refuse(file, "it is a folder; name a file");
  if (file.filename() == "." || file.filename() == "..") refuse(file, "name a new folder");
  const io::Path folder = io::folder_of(file);
  if (!fs::is_directory(folder, error))
    refuse(file, fmt::format("there is no folder {}", folder.string()));
  if (!fs::status_known(status)) refuse(file, error.message());
  check_writable(file, fs::exists(status) ? file : folder);
}

}  // namespace

void check_absent(const io::Path& file) {
  if (fs::exists(fs::symlink_status(file)))
    throw InputError(
        fmt::format("{} exists; add {} to replace it", file.string(), schema::kForceFlag));
}

void check_output(const io::Path& output, bool replace, std::span<const io::Path> keep,
                  bool may_be_folder) {
  if (output == "-")
    refuse(output, "only a filled table can go to standard output; name a file, such as ./-");
  check_destination(output, keep, may_be_folder);
  // With its output redirected, /dev/stdout is a link to a regular file.
  if (io::is_stream(output)) refuse(output, "it is not a regular file");
  if (!replace) check_absent(output);
  check_replaceable(output, output);
}

void check_outside(const io::Path& file, const io::Path& folder) {
  const io::Path place = fs::weakly_canonical(fs::absolute(file));
  const io::Path around = fs::weakly_canonical(fs::absolute(folder));
  if (std::ranges::mismatch(around, place).in1 != around.end()) return;
  throw InputError(fmt::format("{} lies within the folder {}; choose another place for one of them",
                               file.string(), folder.string()));
}

void check_has_only_copies(const io::Path& output, const io::Sheet& input) {
  if (!fs::exists(output)) return;
  if (!fs::is_directory(output)) refuse(output, "it is a file; name a folder");
  std::set<io::Path> names;
  for (const io::Path& file : input.files())
    names.insert(file.lexically_relative(input.folder().value()));
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(output)) {
    if (fs::is_directory(entry.symlink_status()) ||
        names.contains(entry.path().lexically_relative(output)))
      continue;
    refuse(output, fmt::format("replacing it would delete {}; move that, or name another folder",
                               entry.path().string()));
  }
}

void check_side_output(const io::Path& file, bool replace, std::span<const io::Path> keep,
                       std::string_view signature) {
  if (file == "-") refuse(file, "for standard output name /dev/stdout, and for a file ./-");
  check_destination(file, keep);
  if (io::is_stream(file)) return;
  check_replaceable(file, io::follow_links(file));
  if (replace || !fs::exists(file) || fs::is_empty(file)) return;
  std::string start(256, '\0');
  std::ifstream(file).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start.find(signature) == std::string::npos) check_absent(file);
}

}  // namespace kinfill::job
