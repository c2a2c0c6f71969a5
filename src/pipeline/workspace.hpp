#pragma once

#include <optional>
#include <span>
#include <vector>

#include "comm/communicator.hpp"
#include "pipeline/claim.hpp"

namespace kinfill::pipeline {

/// Throws InputError unless `file` can be written without harm to any of `keep`.
void check_destination(const io::Path& file, std::span<const io::Path> keep);

/// The same for a summary or a report. Unless `replace` is set, it may overwrite only what looks
/// like an earlier one, which has `signature` near its start.
void check_side_output(const io::Path& file, bool replace, std::span<const io::Path> keep,
                       std::string_view signature);

/// The same for an output, which must also be a regular file, and absent unless `replace` is set.
void check_output(const io::Path& output, bool replace, std::span<const io::Path> inputs);

/// The folder beside an output, `OUTPUT.kinfill`, in which it is built and checkpointed.
class Workspace {
 public:
  /// Collective on `comm`. Claims the output, or throws if it may not be written.
  Workspace(const comm::Communicator& comm, io::Path output, bool replace,
            std::span<const io::Path> inputs);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  /// Removes the folder, unless the run ended early with a checkpoint.
  ~Workspace();

  [[nodiscard]] const io::Path& output() const { return output_; }
  /// Finished rows, which a checkpoint vouches for.
  [[nodiscard]] io::Path rows_file() const { return folder_ / "rows"; }
  /// The output, where it cannot be made from the rows' file in place.
  [[nodiscard]] io::Path draft_file() const { return folder_ / "draft"; }
  /// The part of the ledger that is about these rows.
  [[nodiscard]] io::Path page_file(Range rows) const;
  [[nodiscard]] io::Path journal_file(const std::string& writer) const;
  [[nodiscard]] std::vector<io::Path> journal_files() const;

  /// On the root: forgets what an earlier run left.
  void clear() const;
  /// On the root: makes a complete file, already on the disk, the output.
  void publish(const io::Path& file);

 private:
  [[nodiscard]] std::vector<io::Path> files_starting(std::string_view prefix) const;

  io::Path output_;
  io::Path folder_;
  bool replace_;
  bool published_ = false;
  std::optional<Claim> claim_;  ///< On the root.
};

}  // namespace kinfill::pipeline
