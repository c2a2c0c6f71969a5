#pragma once

#include <optional>
#include <vector>

#include "io/hdf5/patch.hpp"
#include "pipeline/ledger.hpp"
#include "pipeline/stage.hpp"

namespace kinfill::pipeline {

/// The files that a job writes, from the claim on their names to their appearance.
class Outputs {
 public:
  /// Collective on `comm`. Throws unless they can all be written.
  Outputs(const comm::Communicator& comm, const Job& job, const schema::Tables& tables);

  /// Collective. Once it is known where the gaps are, throws unless their fills can be stored.
  void plan(const schema::Profile& profile, Observer& observer);

  [[nodiscard]] const Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }
  /// Null unless the job asks for its donors.
  [[nodiscard]] Ledger* ledger() { return ledger_ ? &*ledger_ : nullptr; }

  /// Collective. Makes the files from a complete stage, and publishes them. `pieces` are the
  /// stretches of rows that were filled. The stage is left as it is, so a stop here loses no
  /// searching.
  void finish(std::vector<Range> pieces, const io::Tick& tick);

 private:
  [[nodiscard]] io::Path write_output(const io::Tick& tick) const;
  void export_sheet(const io::Sheet& sheet, const io::Path& target, const io::Format& format,
                    bool flags, const io::Tick& tick) const;
  void publish(Workspace& workspace, const io::Path& finished) const;

  const comm::Communicator& comm_;
  const schema::Tables& tables_;
  Delivery delivery_;
  Workspace workspace_;
  std::optional<Workspace> for_indicator_;
  std::optional<Workspace> for_ledger_;
  Stage stage_;
  std::optional<Ledger> ledger_;
  io::Fills fills_;
  std::optional<io::Patch> patch_;
};

}  // namespace kinfill::pipeline
