#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/stopwatch.hpp"
#include "job/outputs.hpp"
#include "kinfill/options.hpp"

namespace kinfill::job {

/// Says that some rows in the staging file are finished. docs/formats.md gives the layout.
struct Record {
  static constexpr std::uint64_t kMagic = 0x4C4C'4946'4E49'4B00;  ///< "\0KINFILL"
  static constexpr std::uint64_t kVersion = 1;

  std::uint64_t magic = kMagic;
  std::uint64_t version = kVersion;
  std::uint64_t job = 0;  ///< A checksum of everything that the answer depends on.
  Range rows;
  Tally tally;
  std::uint64_t contents = 0;  ///< The fingerprint of the rows, plus those of their pages.
  std::uint64_t checksum = 0;  ///< Of the fields above.
};

/// What earlier runs finished, and what is left.
struct Resumed {
  RowNumber rows = 0;
  Tally tally;
  bool discarded = false;        ///< Some were for another job, or damaged. Known on the root.
  std::vector<Range> pieces;     ///< The stretches that are done.
  std::vector<Range> own_share;  ///< This rank's part of the rest.
};

/// A rank's list of its finished rows. Each rank saves its own, in its own time.
class Checkpoint {
 public:
  Checkpoint(Outputs& outputs, std::uint64_t job, double period)
      : workspace_(outputs.workspace()),
        staging_(outputs.staging()),
        logs_(outputs.logs()),
        job_(job),
        period_(period) {}

  /// Collective on `comm`. Trusts only records of this job whose rows still have their fingerprint.
  [[nodiscard]] Resumed resume(const Collectives& comm, RowNumber rows);

  /// `staged` is the fingerprint of the rows in the staging file.
  void add(Range rows, const Tally& tally, std::uint64_t staged);
  /// Collective on `comm`. Throws unless every finished row, in any rank's `pieces`, is in the
  /// staging file as it was written.
  void verify(const Collectives& comm, std::vector<Range> pieces);
  void save();
  /// Saves once a kill would lose a whole period of work.
  void save_if_due();
  [[nodiscard]] double seconds_spent() const { return seconds_spent_; }

 private:
  [[nodiscard]] std::uint64_t page_fingerprint(Range rows) const {
    std::uint64_t sum = 0;
    for (const PagedFile* log : logs_) sum += log->fingerprint(rows);
    return sum;
  }
  [[nodiscard]] std::vector<Record> read_journals(RowNumber rows, bool& discarded) const;

  const Workspace& workspace_;
  StagingFile& staging_;
  std::span<PagedFile* const> logs_;
  std::uint64_t job_;
  double period_;
  std::uint64_t contents_ = 0;  ///< Over all ranks, the sum of that field for all finished rows.
  Stopwatch since_added_;
  Stopwatch at_risk_;  ///< Since the oldest work that a kill would lose was begun.
  double seconds_spent_ = 0;
  std::vector<Record> unsaved_;
  std::optional<io::File> journal_;
};

}  // namespace kinfill::job
