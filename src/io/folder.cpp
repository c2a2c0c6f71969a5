#include "io/folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

namespace fs = std::filesystem;

/// Other programs keep notes and checksums under such names, and kinfill its unfinished work.
bool is_side_file(const Path& path) {
  const std::string name = path.filename();
  const bool is_partition = name.find('=') != std::string::npos;
  return name.starts_with('.') || (name.starts_with('_') && !is_partition) ||
         name.ends_with(".kinfill");
}

std::vector<Path> list_files(const Path& folder) {
  std::vector<Path> paths;
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator at(folder, options), end; at != end; ++at) {
    if (is_side_file(at->path())) {
      at.disable_recursion_pending();
    } else if (!at->is_directory()) {
      paths.push_back(at->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

TableFiles::TableFiles(const Path& file_or_folder, std::string table_label)
    : label(std::move(table_label)), paths{file_or_folder} {
  if (std::error_code ignored; !fs::is_directory(file_or_folder, ignored)) return;
  folder = file_or_folder;
  try {
    paths = list_files(*folder);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot list {}: {}", label, error.code().message()));
  }
  if (paths.empty()) throw InputError(fmt::format("the folder {} has no files", label));
}

void write_copies(const Collectives& comm, const TableFiles& files, const Path& target,
                  const std::function<void()>& tick, const WriteCopy& write) {
  if (!files.folder) return write(comm, 0, target, tick);
  const auto copy_of = [&](std::size_t file) { return target / files.name_of(file); };
  const std::vector<std::uint64_t> sizes = on_root(comm, [&] {
    std::vector<std::uint64_t> bytes;
    for (std::size_t file = 0; file < files.paths.size(); ++file) {
      fs::create_directories(copy_of(file).parent_path());
      bytes.push_back(fs::file_size(files.paths[file]));
    }
    return bytes;
  });

  // Ranks take whole files in turn, apart from those that would then hold the others up.
  constexpr std::uint64_t kMostForOneThread = kMiB;
  const std::uint64_t most_for_one_rank =
      std::max(kMostForOneThread, std::reduce(sizes.begin(), sizes.end()) / comm.size() / 2);
  std::vector<std::size_t> small;
  std::vector<std::size_t> medium;
  for (std::size_t file = 0; file < sizes.size(); ++file) {
    if (sizes[file] > most_for_one_rank) {
      write(comm, file, copy_of(file), tick);
    } else if (file % comm.size() == comm.rank()) {
      (sizes[file] > kMostForOneThread ? medium : small).push_back(file);
    }
  }
  together(comm, [&] {
    for (const std::size_t file : medium) write(kAlone, file, copy_of(file), tick);
    parallel_pieces(small.size(), 1, [&](Range one) {
      if (thread_number() == 0) tick();
      write(kAlone, small[one.begin], copy_of(small[one.begin]), [] {});
    });
  });
}

}  // namespace kinfill::io
