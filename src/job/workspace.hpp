#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/collectives.hpp"
#include "io/publication.hpp"
#include "job/output_lock.hpp"

namespace kinfill::job {

/// The folder beside an output, `OUTPUT.kinfill`, in which it is built and checkpointed.
class Workspace {
 public:
  enum class PageKind : std::uint8_t { donors, intervals };

  /// Collective on `comm`. Locks the output, or throws if it may not be written.
  Workspace(const Collectives& comm, io::Path output, bool replace,
            std::span<const io::Path> inputs, bool is_folder = false);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  /// Removes the folder, unless the run ended early with a checkpoint.
  ~Workspace();

  /// Collective on `comm`. Throws unless the folder that each rank sees is the root's.
  void check_shared(const Collectives& comm) const;

  [[nodiscard]] const io::Path& output() const { return output_; }
  /// Finished rows, which a checkpoint vouches for.
  [[nodiscard]] io::Path rows_file() const { return folder_ / "rows"; }
  /// The output or one of the draws, where it cannot be made from the rows' file in place.
  [[nodiscard]] io::Path draft_file(std::size_t place = 0) const;
  /// The part of a PagedFile that is about these rows.
  [[nodiscard]] io::Path page_file(PageKind kind, Range rows) const;
  [[nodiscard]] io::Path journal_file(const std::string& writer) const;
  [[nodiscard]] std::vector<io::Path> journal_files() const;

  /// On the root: forgets what an earlier run left.
  void clear() const;
  /// On the root: adds a complete file to `publication`, to become the output or `target`.
  void hand_over(const io::Path& file, io::Publication& publication,
                 const std::optional<io::Path>& target = {}) const;
  /// Once the output is in place, lets the checkpoint be removed with the folder.
  void forget_checkpoint() { published_ = true; }

 private:
  [[nodiscard]] io::Path owner_file() const { return folder_ / "owner"; }
  void take_lock();
  void remove_files(std::string_view prefix) const;
  [[nodiscard]] std::vector<io::Path> files_starting(std::string_view prefix) const;

  io::Path output_;
  io::Path folder_;
  bool replace_;
  bool published_ = false;
  std::optional<OutputLock> lock_;  ///< On the root.
};

}  // namespace kinfill::job
