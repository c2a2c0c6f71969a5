#include "job/workspace.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "core/collectives.hpp"
#include "job/destination.hpp"
#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJournalPrefix = "journal-";
constexpr std::string_view kDraftPrefix = "draft";
constexpr auto kPagePrefixes = std::to_array<std::string_view>({"donors-", "intervals-"});

/// Only its owner may look in, since the drafts there lack the input's permissions.
void make_private_folder(const io::Path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return;
  const std::error_code cause(errno, std::generic_category());
  std::error_code ignored;
  if (cause == std::errc::file_exists && fs::is_directory(folder, ignored)) {
    return fs::permissions(folder, fs::perms::group_all | fs::perms::others_all,
                           fs::perm_options::remove, ignored);
  }
  // Another run may have removed it just now, and another again have made it.
  const fs::file_status status = fs::symlink_status(folder, ignored);
  if (cause == std::errc::file_exists && (!fs::exists(status) || fs::is_directory(status)))
    return make_private_folder(folder);
  const std::string what = "cannot make the working folder " + folder.string();
  if (cause.value() == ENOSPC || cause.value() == EDQUOT) throw std::system_error(cause, what);
  throw InputError(what + ": " + cause.message());
}

}  // namespace

Workspace::Workspace(const Collectives& comm, io::Path output, bool replace,
                     std::span<const io::Path> inputs, bool is_folder)
    : output_(std::move(output)), folder_(output_.string() + ".kinfill"), replace_(replace) {
  on_root(comm, [&] {
    check_output(output_, replace, inputs, is_folder);
    for (const io::Path& input : inputs) {
      if (io::same_file(fs::canonical(input).parent_path(), folder_)) {
        throw InputError(fmt::format("move {} out of {}, which is kinfill's working folder",
                                     input.string(), folder_.string()));
      }
    }
    try {
      take_lock();
      if (!replace) check_absent(output_);  // The run that was waited for may have written it.
      remove_files(kDraftPrefix);           // A rank of a killed run may still have one open.
    } catch (...) {
      lock_.reset();
      rmdir(folder_.c_str());
      throw;
    }
  });
}

void Workspace::take_lock() {
  while (!lock_) {
    make_private_folder(folder_);
    try {
      lock_.emplace(owner_file(), output_);
    } catch (const std::system_error& error) {
      // A run that ends removes the folder.
      if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
  }
}

void Workspace::check_shared(const Collectives& comm) const {
  if (comm.size() == 1) return;
  const std::vector<char> owner = on_root(comm, [&] {
    io::File(owner_file(), io::File::Mode::read).sync();
    return lock_.value().identity();
  });
  together(comm, [&] {
    // Opening a folder makes NFS drop what it remembers of the names in it.
    std::error_code ignored;
    for (const io::Path& folder : {io::folder_of(folder_), folder_})
      static_cast<void>(fs::directory_iterator(folder, ignored));
    if (io::read_text(owner_file()).starts_with(std::string_view(owner.data(), owner.size())))
      return;
    throw InputError(
        fmt::format("rank {} does not see the same {} as rank 0; write {} on a file system that "
                    "all nodes share",
                    comm.rank(), folder_.string(), output_.string()));
  });
}

Workspace::~Workspace() {
  if (!lock_ || !lock_->is_held()) return;
  std::error_code ignored;
  remove_files(kDraftPrefix);
  if (published_ || journal_files().empty()) clear();
  lock_.reset();
  fs::remove(folder_, ignored);
}

io::Path Workspace::journal_file(const std::string& writer) const {
  return folder_ / (std::string(kJournalPrefix) + writer);
}

io::Path Workspace::draft_file(std::size_t place) const {
  return folder_ / fmt::format("{}{}", kDraftPrefix, place > 0 ? std::to_string(place) : "");
}

io::Path Workspace::page_file(PageKind kind, Range rows) const {
  return folder_ / fmt::format("{}{}-{}", kPagePrefixes.at(static_cast<std::size_t>(kind)),
                               rows.begin, rows.end);
}

std::vector<io::Path> Workspace::journal_files() const { return files_starting(kJournalPrefix); }

std::vector<io::Path> Workspace::files_starting(std::string_view prefix) const {
  std::vector<io::Path> files;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (entry.path().filename().string().starts_with(prefix)) files.push_back(entry.path());
  }
  return files;
}

void Workspace::remove_files(std::string_view prefix) const {
  std::error_code ignored;
  for (const io::Path& file : files_starting(prefix)) fs::remove_all(file, ignored);
}

void Workspace::clear() const {
  remove_files(kJournalPrefix);
  for (const std::string_view prefix : kPagePrefixes) remove_files(prefix);
  std::error_code ignored;
  fs::remove(rows_file(), ignored);
  remove_files(kDraftPrefix);
}

void Workspace::hand_over(const io::Path& file, io::Publication& publication,
                          const std::optional<io::Path>& target) const {
  // It may wait long for the disk, so the checks come after it.
  publication.add(file, target.value_or(output_));
  if (!lock_ || !lock_->is_held()) {
    throw std::runtime_error(fmt::format("another run has taken over {}", output_.string()));
  }
  if (!replace_) check_absent(target.value_or(output_));
}

}  // namespace kinfill::job
