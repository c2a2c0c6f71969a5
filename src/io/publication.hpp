#pragma once

#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "io/file.hpp"

namespace kinfill::io {

/// Where a chain of symbolic links ends, whether or not a file is there.
[[nodiscard]] Path follow_links(Path path);

/// Whether `path` is a device, a pipe or an open descriptor such as /dev/stdout, and so is to be
/// written to rather than replaced.
[[nodiscard]] bool is_stream(const Path& path);

/// `stdout` or `stderr` if `path` names one of them, and otherwise null.
[[nodiscard]] std::FILE* standard_stream(const Path& path);

/// The one way in which a command's files appear. Each is first written in full under another name,
/// and none is put in place until all are on the disk, so a failure leaves the old ones as they
/// were. Only one process uses it.
class Publication {
 public:
  /// `sources` are the files that the contents come from. A published file can be read only by
  /// those who can read all of them, and the file that it replaces.
  explicit Publication(std::vector<Path> sources) : sources_(std::move(sources)) {}
  Publication(const Publication&) = delete;
  Publication& operator=(const Publication&) = delete;
  ~Publication();

  /// A name for the draft of `target`, in a folder beside it that goes when this object does.
  [[nodiscard]] Path draft_for(const Path& target);
  /// `draft` is a complete file or folder, and lies on the file system of `target`, in a folder
  /// closed to others.
  void add(const Path& draft, const Path& target);
  /// `target` may be a stream, which is written last, or a link, which is followed.
  void add_text(const Path& target, std::string text);

  /// Puts the files in place, in the order in which they were added.
  void commit();

 private:
  /// Gives a file that is about to be replaced another name, and returns it. Empty if there is
  /// none.
  Path keep_old(const Path& target, bool may_stay);
  /// If one cannot be renamed, those before it are taken back. An old file that cannot be put back
  /// is kept, and the error says where.
  void put_in_place();

  std::vector<Path> sources_;
  std::vector<std::pair<Path, Path>> renames_;
  std::vector<std::pair<Path, std::string>> streams_;
  std::vector<Path> own_folders_;
};

}  // namespace kinfill::io
