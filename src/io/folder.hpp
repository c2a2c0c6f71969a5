#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/collectives.hpp"
#include "io/appender.hpp"

namespace kinfill::io {

/// The files that hold a table's rows: one, or those of a folder.
struct TableFiles {
  /// A folder's files are listed in the order of their names, with those of any folders within it.
  /// Names that start with `.` or `_` are passed over. Throws InputError if there are none.
  TableFiles(const Path& file_or_folder, std::string table_label);

  /// For messages.
  [[nodiscard]] std::string label_of(std::size_t file) const {
    return folder ? paths[file].string() : label;
  }
  /// A file's path within the folder.
  [[nodiscard]] Path name_of(std::size_t file) const {
    return paths[file].lexically_relative(folder.value());
  }

  /// A place within a file, with the file's name if there are several.
  [[nodiscard]] std::string place_in(std::size_t file, const std::string& place) const {
    return folder ? place + " of " + name_of(file).string() : place;
  }

  /// Throws InputError unless two of the files, with these columns, have the same.
  void check_same_columns(std::size_t file, std::span<const std::string> columns, std::size_t other,
                          std::span<const std::string> usual) const;

  std::string label;
  std::optional<Path> folder;
  std::vector<Path> paths;
  std::vector<Path> passed_over;  ///< Those that are not hidden.
};

/// Writes the copy of a file. It is collective on the Appender's ranks.
using WriteCopy =
    std::function<void(std::size_t file, Appender&, const std::function<void()>& tick)>;

/// Collective on `comm`. Makes `target` a copy of the one file, or a folder of copies with the same
/// names. `sizes` are the files' bytes when unpacked. Small ones are written by several threads at
/// once.
void write_copies(const Collectives& comm, const TableFiles& files,
                  std::span<const std::uint64_t> sizes, const Path& target,
                  const std::function<void()>& tick, const WriteCopy& write);

}  // namespace kinfill::io
