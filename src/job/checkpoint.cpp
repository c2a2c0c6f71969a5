#include "job/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "core/collectives.hpp"
#include "core/failure.hpp"
#include "io/fingerprint.hpp"

namespace kinfill::job {
namespace {

static_assert(sizeof(Record) == 80 && std::has_unique_object_representations_v<Record>);

std::uint64_t checksum_of(const Record& record) {
  const auto fields = std::as_bytes(std::span(&record, 1)).first(offsetof(Record, checksum));
  return io::fingerprint(fields, fields.size(), 0);
}

/// The rows of `ranges`, laid end to end, that fall in `part` of that line.
std::vector<Range> slice(const std::vector<Range>& ranges, Range part) {
  std::vector<Range> pieces;
  std::uint64_t skip = part.begin;
  std::uint64_t wanted = part.size();
  for (Range range : ranges) {
    skip -= range.take(skip).size();
    const Range piece = range.take(wanted);
    wanted -= piece.size();
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

}  // namespace

/// A journal with nothing for this job is removed.
std::vector<Record> Checkpoint::read_journals(RowNumber rows, bool& discarded) const {
  std::vector<Record> records;
  for (const io::Path& journal : workspace_.journal_files()) {
    const std::string bytes = io::read_text(journal);
    const std::size_t before = records.size();
    for (std::size_t at = 0; at + sizeof(Record) <= bytes.size(); at += sizeof(Record)) {
      Record record;
      std::memcpy(static_cast<void*>(&record), &bytes[at], sizeof record);
      if (record.magic == Record::kMagic && record.version == Record::kVersion &&
          record.checksum == checksum_of(record) && record.job == job_ &&
          record.rows.begin < record.rows.end && record.rows.end <= rows) {
        records.push_back(record);
      }
    }
    discarded |= (records.size() - before) * sizeof(Record) != bytes.size();
    if (records.size() == before) std::filesystem::remove(journal);
  }
  std::ranges::sort(records, {}, [](const Record& record) { return record.rows.begin; });
  return records;
}

Resumed Checkpoint::resume(const Collectives& comm, RowNumber rows) {
  Resumed resumed;
  const std::vector<Record> records =
      on_root(comm, [&] { return read_journals(rows, resumed.discarded); });
  std::vector<std::uint64_t> sound(records.size());
  together(comm, [&] {
    for (std::size_t i = comm.rank(); i < records.size(); i += comm.size()) {
      sound[i] = staging_.read_fingerprint(records[i].rows) + page_fingerprint(records[i].rows) ==
                         records[i].contents
                     ? 1
                     : 0;
    }
  });
  comm.sum_words(sound);

  resumed.discarded |= std::ranges::count(sound, 0) > 0;
  std::vector<Range> left;
  RowNumber reached = 0;
  for (std::size_t i = 0; i < records.size(); ++i) {
    // Records overlap where damaged rows were done again.
    if (sound[i] == 0 || records[i].rows.begin < reached) continue;
    left.push_back({reached, records[i].rows.begin});
    reached = records[i].rows.end;
    resumed.pieces.push_back(records[i].rows);
    resumed.rows += records[i].rows.size();
    resumed.tally += records[i].tally;
    if (comm.is_root()) contents_ += records[i].contents;
  }
  left.push_back({reached, rows});
  resumed.own_share = slice(left, Range{0, rows - resumed.rows}.part(comm.rank(), comm.size()));
  at_risk_ = since_added_ = {};
  return resumed;
}

void Checkpoint::add(Range rows, const Tally& tally, std::uint64_t staged) {
  Record& record = unsaved_.emplace_back(Record{
      .job = job_, .rows = rows, .tally = tally, .contents = staged + page_fingerprint(rows)});
  record.checksum = checksum_of(record);
  contents_ += record.contents;
  since_added_ = {};
}

void Checkpoint::verify(const Collectives& comm, std::vector<Range> pieces) {
  std::ranges::sort(pieces, {}, &Range::begin);
  Range all;
  for (const Range piece : pieces) all.end += piece.size();
  const std::uint64_t found = together(comm, [&] {
    std::uint64_t sum = 0;
    // Each rank reads rows that another wrote, since its own cache might hide their loss.
    const Rank other = (comm.rank() + comm.size() / 2) % comm.size();
    for (const Range rows : slice(pieces, all.part(other, comm.size())))
      sum += staging_.read_fingerprint(rows);
    for (std::size_t i = comm.rank(); i < pieces.size(); i += comm.size())
      sum += page_fingerprint(pieces[i]);
    return sum;
  });
  if (comm.sum(found - contents_) == 0) return;
  together(comm, [&] { save(); });
  throw AgreedFailure(
      Cause::failure,
      fmt::format("some rows in {} did not read back as they were written, so the disk or the "
                  "network file system is at fault; run the same command to do them again",
                  workspace_.rows_file().string()));
}

void Checkpoint::save_if_due() {
  if (at_risk_.seconds() >= period_) save();
}

void Checkpoint::save() {
  if (unsaved_.empty()) return;
  const Stopwatch saving;
  staging_.sync();
  if (!journal_) {
    std::random_device random;
    journal_.emplace(workspace_.journal_file(fmt::format("{:08x}{:08x}", random(), random())),
                     io::File::Mode::create_new);
  }
  journal_->write(journal_->size(), std::as_bytes(std::span(unsaved_)));
  journal_->sync();
  unsaved_.clear();
  at_risk_ = since_added_;
  seconds_spent_ += saving.seconds();
}

}  // namespace kinfill::job
