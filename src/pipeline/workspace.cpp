#include "pipeline/workspace.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "comm/agree.hpp"
#include "kinfill/error.hpp"

namespace kinfill::pipeline {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJournalPrefix = "journal-";
constexpr std::string_view kPagePrefix = "donors-";

io::Path folder_of(const io::Path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

void check_absent(const io::Path& output) {
  if (fs::exists(fs::symlink_status(output))) {
    throw InputError(fmt::format("{} exists; add --force to replace it", output.string()));
  }
}

}  // namespace

void check_destination(const io::Path& file, std::span<const io::Path> keep) {
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("cannot write {}: {}", file.string(), why));
  };
  for (const io::Path& kept : keep) {
    if (io::same_file(file, kept)) {
      refuse(fmt::format("it is the same file as {}; choose another name", kept.string()));
    }
  }
  std::error_code error;
  const fs::file_status status = fs::status(file, error);
  if (!file.has_filename() || fs::is_directory(status)) refuse("it is a folder; name a file");
  const io::Path folder = folder_of(file);
  if (!fs::is_directory(folder, error))
    refuse(fmt::format("there is no folder {}", folder.string()));
  if (!fs::status_known(status)) refuse(error.message());
  if (access((fs::exists(status) ? file : folder).c_str(), W_OK) != 0) {
    refuse(std::generic_category().message(errno));
  }
}

void check_side_output(const io::Path& file, bool replace, std::span<const io::Path> keep,
                       std::string_view signature) {
  check_destination(file, keep);
  const bool is_device =
      file.string().starts_with("/dev/") && !file.string().starts_with("/dev/shm/");
  if (replace || is_device || !fs::is_regular_file(file) || fs::is_empty(file)) return;
  std::string start(256, '\0');
  std::ifstream(file).read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start.find(signature) == std::string::npos) check_absent(file);
}

void check_output(const io::Path& output, bool replace, std::span<const io::Path> inputs) {
  check_destination(output, inputs);
  if (fs::exists(output) && !fs::is_regular_file(output)) {
    throw InputError(fmt::format("cannot write {}: it is not a regular file", output.string()));
  }
  if (!replace) check_absent(output);
}

Workspace::Workspace(const comm::Communicator& comm, io::Path output, bool replace,
                     std::span<const io::Path> inputs)
    : output_(std::move(output)), folder_(output_.string() + ".kinfill"), replace_(replace) {
  comm::on_root(comm, [&] {
    check_output(output_, replace, inputs);
    for (const io::Path& input : inputs) {
      if (io::same_file(fs::canonical(input).parent_path(), folder_)) {
        throw InputError(fmt::format("move {} out of {}, which is kinfill's working folder",
                                     input.string(), folder_.string()));
      }
    }
    // Only its owner may look in, since the drafts there lack the input's permissions.
    if (mkdir(folder_.c_str(), 0700) != 0 && (errno != EEXIST || !fs::is_directory(folder_))) {
      const std::error_code cause(errno, std::generic_category());
      const std::string what = "cannot make the working folder " + folder_.string();
      if (errno == ENOSPC || errno == EDQUOT) throw std::system_error(cause, what);
      throw InputError(what + ": " + cause.message());
    }
    try {
      claim_.emplace(folder_ / "owner", output_);
    } catch (...) {
      rmdir(folder_.c_str());
      throw;
    }
  });
}

Workspace::~Workspace() {
  if (!claim_ || !claim_->is_held()) return;
  std::error_code ignored;
  fs::remove(draft_file(), ignored);
  if (published_ || journal_files().empty()) clear();
  claim_.reset();
  fs::remove(folder_, ignored);
}

io::Path Workspace::journal_file(const std::string& writer) const {
  return folder_ / (std::string(kJournalPrefix) + writer);
}

io::Path Workspace::page_file(Range rows) const {
  return folder_ / fmt::format("{}{}-{}", kPagePrefix, rows.begin, rows.end);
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

void Workspace::clear() const {
  std::error_code ignored;
  for (const io::Path& journal : journal_files()) fs::remove(journal, ignored);
  for (const io::Path& page : files_starting(kPagePrefix)) fs::remove(page, ignored);
  fs::remove(rows_file(), ignored);
  fs::remove(draft_file(), ignored);
}

void Workspace::publish(const io::Path& file) {
  if (!claim_ || !claim_->is_held()) {
    throw std::runtime_error(fmt::format("another run has taken over {}", output_.string()));
  }
  if (!replace_) check_absent(output_);
  fs::rename(file, output_);
  published_ = true;
}

}  // namespace kinfill::pipeline
