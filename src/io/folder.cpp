#include "io/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "io/hint.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

namespace fs = std::filesystem;

/// Other programs keep notes and checksums under such names, and kinfill its unfinished work.
bool is_side_file(std::string_view name) {
  const bool is_partition = name.find('=') != std::string::npos;
  return name.starts_with('.') || (name.starts_with('_') && !is_partition) ||
         name.ends_with(".kinfill");
}

void list_files(TableFiles& files) {
  files.paths.clear();
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator at(files.folder.value(), options), end; at != end; ++at) {
    const std::string name = at->path().filename();
    if (name == "_delta_log" || name == ".hoodie") {
      throw InputError(
          fmt::format("{} has the log {}, so some of its files may hold rows that were deleted; "
                      "export the table "
                      "as plain Parquet",
                      files.label, name));
    }
    if (is_side_file(name)) {
      at.disable_recursion_pending();
      if (!name.starts_with('.')) files.passed_over.push_back(at->path());
    } else if (!at->is_directory()) {
      files.paths.push_back(at->path());
    }
  }
  std::ranges::sort(files.paths);
  std::ranges::sort(files.passed_over);
}

}  // namespace

TableFiles::TableFiles(const Path& file_or_folder, std::string table_label)
    : label(std::move(table_label)), paths{file_or_folder} {
  if (std::error_code ignored; !fs::is_directory(file_or_folder, ignored)) return;
  folder = file_or_folder;
  try {
    list_files(*this);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot list {}: {}", label, error.code().message()));
  }
  if (paths.empty()) throw InputError(fmt::format("the folder {} has no files", label));
}

void TableFiles::check_same_columns(std::size_t file, std::span<const std::string> columns,
                                    std::size_t other, std::span<const std::string> usual) const {
  const auto [own, theirs] = std::ranges::mismatch(columns, usual);
  if (own == columns.end() && theirs == usual.end()) return;
  const auto describe = [](auto at, std::span<const std::string> all) -> std::string {
    if (at == all.end()) return "no more columns";
    return at->empty() ? "a column with no name" : "the column " + cite(*at);
  };
  throw InputError(fmt::format(
      "{} has {} where {} has {}; make them alike, or start one's name with _ to leave it out",
      label_of(file), describe(own, columns), label_of(other), describe(theirs, usual)));
}

void write_copies(const Collectives& comm, const TableFiles& files,
                  std::span<const std::uint64_t> sizes, const Path& target,
                  const std::function<void()>& tick, const WriteCopy& write) {
  const auto copy_of = [&](std::size_t file) {
    return files.folder ? target / files.name_of(file) : target;
  };
  const auto write_one = [&](const Collectives& writers, std::size_t file) {
    Appender copy(writers, copy_of(file));
    write(file, copy, tick);
    copy.sync();
  };
  if (!files.folder) return write_one(comm, 0);
  on_root(comm, [&] {
    for (std::size_t file = 0; file < sizes.size(); ++file)
      fs::create_directories(copy_of(file).parent_path());
  });

  // Ranks take whole files in turn, apart from those that would then hold the others up.
  constexpr std::uint64_t kMostForOneThread = kMiB;
  const std::uint64_t most_for_one_rank =
      std::max(kMostForOneThread, std::reduce(sizes.begin(), sizes.end()) / comm.size() / 2);
  std::vector<std::size_t> small;
  std::vector<std::size_t> medium;
  for (std::size_t file = 0; file < sizes.size(); ++file) {
    if (sizes[file] > most_for_one_rank) {
      write_one(comm, file);
    } else if (file % comm.size() == comm.rank()) {
      (sizes[file] > kMostForOneThread ? medium : small).push_back(file);
    }
  }
  together(comm, [&] {
    for (const std::size_t file : medium) write_one(kAlone, file);
    constexpr std::size_t kMostOpen = 48;  // Each takes two descriptors, of as few as 256.
    for (Range rest{0, small.size()}; !rest.empty();) {
      tick();
      const Range batch = rest.take(kMostOpen);
      std::vector<std::optional<Appender>> copies(batch.size());
      parallel_pieces(batch.size(), 1, [&](Range one) {
        const std::size_t file = small[batch.begin + one.begin];
        Appender& copy = copies[one.begin].emplace(kAlone, copy_of(file));
        write(file, copy, [] {});
        copy.start_sync();
      });
      parallel_pieces(batch.size(), 1, [&](Range one) { copies[one.begin].value().sync(); });
    }
  });
}

}  // namespace kinfill::io
