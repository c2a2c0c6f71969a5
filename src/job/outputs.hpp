#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "job/output_plan.hpp"
#include "job/paged_file.hpp"
#include "job/staging_file.hpp"

namespace kinfill::job {

/// The files that a job writes, from the lock on their names to their appearance.
class Outputs {
 public:
  /// Collective on `comm`. Throws unless they can all be written.
  Outputs(const Collectives& comm, const Job& job, const schema::Tables& tables);

  /// Collective. Once it is known where the gaps are, throws unless their fills can be stored.
  void plan(std::span<const std::uint64_t> gaps, Observer& observer);

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] StagingFile& staging() { return staging_; }
  // Each is null unless the job asks for it.
  [[nodiscard]] PagedFile* donor_log() { return donor_log_ ? &*donor_log_ : nullptr; }
  [[nodiscard]] PagedFile* interval_log() { return interval_log_ ? &*interval_log_ : nullptr; }
  /// Those that it does ask for.
  [[nodiscard]] std::span<PagedFile* const> logs() const { return logs_; }

  // These two are collective, and follow in this order once every row is staged. They leave the
  // staged rows as they are, so a stop among them loses no searching.

  /// Makes the files, under other names. `pieces` are the stretches of rows that were filled.
  /// `verify_staged` is called once any rank can read all of those.
  void write_drafts(const std::vector<Range>& pieces, const std::function<void()>& verify_staged,
                    const io::Tick& tick);
  /// Puts them in place, along with any that `add_others`, which is called on the root, adds.
  void publish(const std::function<void(io::Publication&)>& add_others);

 private:
  [[nodiscard]] io::Path draft(std::size_t place) const;

  const Collectives& comm_;
  const Job& job_;
  const schema::Tables& tables_;
  OutputPlan plan_;
  Workspace workspace_;
  std::optional<Workspace> for_indicator_;
  StagingFile staging_;
  std::optional<PagedFile> donor_log_;
  std::optional<PagedFile> interval_log_;
  std::vector<PagedFile*> logs_;
  std::vector<std::uint64_t> gaps_;  ///< By feature. It is kept only for draws.
  io::Fills fills_;                  ///< Of the first output.
};

}  // namespace kinfill::job
