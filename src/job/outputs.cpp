#include "job/outputs.hpp"

#include "host/signals.hpp"
#include "io/views.hpp"
#include "job/destination.hpp"
#include "job/fill_logs.hpp"

namespace kinfill::job {

Outputs::Outputs(const Collectives& comm, const Job& job, const schema::Tables& tables)
    : comm_(comm),
      job_(job),
      tables_(tables),
      plan_(together(comm, [&] { return OutputPlan(job, tables); })),
      workspace_(comm, job.output, job.force, tables.files(), plan_.is_folder),
      staging_(comm, workspace_, tables.input(), plan_.writer->staging(), job.output_count()) {
  if (job.indicator)
    for_indicator_.emplace(comm, *job.indicator, job.force, tables.files()).check_shared(comm);
  using Kind = Workspace::PageKind;
  if (job.donors)
    logs_.push_back(&donor_log_.emplace(comm, job, tables, workspace_, Kind::donors, *job.donors,
                                        kDonorTitles));
  if (job.intervals)
    logs_.push_back(&interval_log_.emplace(comm, job, tables, workspace_, Kind::intervals,
                                           *job.intervals, kIntervalTitles));
}

void Outputs::plan(std::span<const std::uint64_t> gaps, Observer& observer) {
  if (!staging_.has_whole_rows()) fills_ = staging_.fills(gaps, 0);
  if (job_.draws > 0) gaps_.assign(gaps.begin(), gaps.end());
  const io::TableWriter::Remarks remarks =
      plan_.writer->plan(comm_, fills_, host::obey_stop_request);
  for (const std::string& note : remarks.notes) observer.note(note);
  for (const std::string& warning : remarks.warnings) observer.warn(warning);
}

io::Path Outputs::draft(std::size_t place) const {
  return plan_.writer->staging().output_offset ? workspace_.rows_file()
                                               : workspace_.draft_file(place);
}

void Outputs::write_drafts(const std::vector<Range>& pieces,
                           const std::function<void()>& verify_staged, const io::Tick& tick) {
  const auto write = [&] {
    plan_.writer->write(comm_, fills_, workspace_.rows_file(), draft(0), tick);
    for (std::size_t place = 1; place < job_.draws; ++place)
      plan_.writer->write(comm_, staging_.fills(gaps_, place), workspace_.rows_file(), draft(place),
                          tick);
  };
  // The rows are verified after anything else is written to their file, and before they are read.
  const bool in_place = draft(0) == workspace_.rows_file();
  if (comm_.size() > 1) together(comm_, [&] { staging_.sync(); });
  if (in_place) write();
  together(comm_, [&] { staging_.reopen(); });
  verify_staged();
  if (!in_place) write();

  if (for_indicator_) {
    io::export_sheet(comm_, io::IndicatorView(tables_.input().sheet(), fills_),
                     for_indicator_->draft_file(),
                     io::Format::of(for_indicator_->output(), plan_.format), true, tick);
  }
  together(comm_, [&] {
    for (const PagedFile* log : logs_) {
      if (comm_.is_root()) log->bind(pieces, tick);
    }
    tables_.input().sheet().check_unchanged();
  });
}

void Outputs::publish(const std::function<void(io::Publication&)>& add_others) {
  on_root(comm_, [&] {
    io::Publication publication(tables_.files());
    add_others(publication);
    if (for_indicator_) for_indicator_->hand_over(for_indicator_->draft_file(), publication);
    for (const PagedFile* log : logs_) log->hand_over(publication);
    // The first output comes last, so that where it is, the others are too.
    for (std::size_t place = job_.output_count(); place-- > 0;) {
      workspace_.hand_over(draft(place), publication, job_.output_at(place));
      if (plan_.is_folder) check_has_only_copies(job_.output_at(place), tables_.input().sheet());
    }
    publication.commit();
    workspace_.forget_checkpoint();
  });
}

}  // namespace kinfill::job
