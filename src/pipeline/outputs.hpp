#pragma once

#include <functional>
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
  [[nodiscard]] Stage& stage() { return stage_; }
  /// Null unless the job asks for its donors.
  [[nodiscard]] Ledger* ledger() { return ledger_ ? &*ledger_ : nullptr; }

  // These three are collective, and follow in this order once every row is staged. They leave the
  // staged rows as they are, so a stop among them loses no searching.

  /// Ends the writing of the stage, so that any rank can read all of it.
  void close_stage(const io::Tick& tick);
  /// Makes the files, under other names. `pieces` are the stretches of rows that were filled.
  void write_drafts(std::vector<Range> pieces, const io::Tick& tick);
  /// Puts them in place, along with any that `add_others`, which is called on the root, adds.
  void publish(const std::function<void(io::Publication&)>& add_others);

 private:
  [[nodiscard]] io::Path write_output(const io::Tick& tick) const;
  void export_sheet(const io::Sheet& sheet, const io::Path& target, const io::Format& format,
                    bool flags, const io::Tick& tick) const;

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
  io::Path draft_;  ///< The finished output.
};

}  // namespace kinfill::pipeline
