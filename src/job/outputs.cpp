#include "job/outputs.hpp"

#include "host/signals.hpp"
#include "io/views.hpp"

namespace kinfill::job {

Outputs::Outputs(const Collectives& comm, const Job& job, const schema::Tables& tables)
    : comm_(comm),
      tables_(tables),
      plan_(together(comm, [&] { return OutputPlan(job, tables.input()); })),
      workspace_(comm, job.output, job.force, tables.files()),
      staging_(comm, workspace_, tables.input(), plan_.writer->staging()) {
  if (job.indicator)
    for_indicator_.emplace(comm, *job.indicator, job.force, tables.files()).check_shared(comm);
  if (!job.donors) return;
  for_donor_log_.emplace(comm, *job.donors, job.force, tables.files());
  donor_log_.emplace(workspace_, tables, io::Format::of(*job.donors, {}).separator);
}

void Outputs::plan(std::span<const std::uint64_t> gaps, Observer& observer) {
  if (!staging_.has_whole_rows()) fills_ = staging_.fills(gaps);
  const io::TableWriter::Remarks remarks =
      plan_.writer->plan(comm_, fills_, host::obey_stop_request);
  for (const std::string& note : remarks.notes) observer.note(note);
  for (const std::string& warning : remarks.warnings) observer.warn(warning);
}

io::Path Outputs::draft() const {
  return plan_.writer->staging().output_offset ? workspace_.rows_file() : workspace_.draft_file();
}

void Outputs::write_drafts(std::vector<Range> pieces, const std::function<void()>& verify_staged,
                           const io::Tick& tick) {
  const auto write = [&] {
    plan_.writer->write(comm_, fills_, workspace_.rows_file(), draft(), tick);
  };
  // The rows are verified after anything else is written to their file, and before they are read.
  const bool in_place = draft() == workspace_.rows_file();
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
    if (comm_.is_root() && donor_log_ && for_donor_log_)
      donor_log_->bind(std::move(pieces), for_donor_log_->draft_file(), tick);
    tables_.input().sheet().check_unchanged();
  });
}

void Outputs::publish(const std::function<void(io::Publication&)>& add_others) {
  on_root(comm_, [&] {
    io::Publication publication(tables_.files());
    add_others(publication);
    for (const std::optional<Workspace>* side : {&for_indicator_, &for_donor_log_}) {
      if (*side) (*side)->hand_over((*side)->draft_file(), publication);
    }
    workspace_.hand_over(draft(), publication);  // Last, so that where it is, the others are too.
    publication.commit();
    workspace_.forget_checkpoint();
  });
}

}  // namespace kinfill::job
