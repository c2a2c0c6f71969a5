#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "io/hdf5/patch.hpp"
#include "job/donor_log.hpp"
#include "job/staging_file.hpp"

namespace kinfill::job {

/// The files that a job writes, from the lock on their names to their appearance.
class Outputs {
 public:
  /// Collective on `comm`. Throws unless they can all be written.
  Outputs(const mpi::Communicator& comm, const Job& job, const schema::Tables& tables);

  /// Collective. Once it is known where the gaps are, throws unless their fills can be stored.
  void plan(const Profile& profile, Observer& observer);

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] StagingFile& staging() { return staging_; }
  /// Null unless the job asks for its donors.
  [[nodiscard]] DonorLog* donor_log() { return donor_log_ ? &*donor_log_ : nullptr; }

  // These three are collective, and follow in this order once every row is staged. They leave the
  // staged rows as they are, so a stop among them loses no searching.

  /// Ends the writing of the staging file, so that any rank can read all of it.
  void close_staging(const io::Tick& tick);
  /// Makes the files, under other names. `pieces` are the stretches of rows that were filled.
  void write_drafts(std::vector<Range> pieces, const io::Tick& tick);
  /// Puts them in place, along with any that `add_others`, which is called on the root, adds.
  void publish(const std::function<void(io::Publication&)>& add_others);

 private:
  [[nodiscard]] io::Path write_output(const io::Tick& tick) const;
  void export_sheet(const io::Sheet& sheet, const io::Path& target, const io::Format& format,
                    bool flags, const io::Tick& tick) const;

  const mpi::Communicator& comm_;
  const schema::Tables& tables_;
  OutputPlan plan_;
  Workspace workspace_;
  std::optional<Workspace> for_indicator_;
  std::optional<Workspace> for_donor_log_;
  StagingFile staging_;
  std::optional<DonorLog> donor_log_;
  io::Fills fills_;
  std::optional<io::Patch> patch_;
  io::Path draft_;  ///< The finished output.
};

}  // namespace kinfill::job
