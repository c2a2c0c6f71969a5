#include "job/outputs.hpp"

#include <fmt/format.h>

#include "core/collectives.hpp"
#include "host/signals.hpp"
#include "io/csv/csv_sheet.hpp"
#include "io/csv/export.hpp"
#include "io/hdf5/export.hpp"
#include "io/hdf5/filters.hpp"
#include "io/views.hpp"
#include "job/assemble.hpp"

namespace kinfill::job {

Outputs::Outputs(const mpi::Communicator& comm, const Job& job, const schema::Tables& tables)
    : comm_(comm),
      tables_(tables),
      plan_(together(comm, [&] { return OutputPlan(job, tables.input()); })),
      workspace_(comm, job.output, job.force, tables.files()),
      staging_(comm, workspace_, tables.input(), plan_) {
  if (job.indicator)
    for_indicator_.emplace(comm, *job.indicator, job.force, tables.files()).check_shared(comm);
  if (!job.donors) return;
  for_donor_log_.emplace(comm, *job.donors, job.force, tables.files());
  donor_log_.emplace(workspace_, tables, io::Format::of(*job.donors, {}).separator);
}

void Outputs::plan(const Profile& profile, Observer& observer) {
  std::vector<const io::Dataset*> rewritten;
  if (plan_.matrix != nullptr) {
    rewritten = {plan_.matrix};
  } else {
    fills_ = staging_.fills(profile);
  }
  if (plan_.assembly == Assembly::converted && !plan_.format.hdf5) {
    const io::Sheet& sheet = tables_.input().sheet();
    observer.note("The output has only this table's columns, and nothing else from its file");
    for (std::size_t j = 0; j < sheet.columns().size(); ++j) {
      if (sheet.columns()[j].kind == io::Kind::other)
        observer.warn(fmt::format("column {} cannot be read, and is not in the output",
                                  io::cite(sheet.name_of(j))));
    }
  }
  if (plan_.assembly == Assembly::patched) {
    const auto& sheet = dynamic_cast<const io::Hdf5Sheet&>(tables_.input().sheet());
    const io::Patch& patch = patch_.emplace(comm_, sheet, fills_.targets, host::obey_stop_request);
    for (const std::string& remark : patch.remarks()) observer.note(remark);
    rewritten = patch.datasets();
  }
  for (const io::Dataset* dataset : rewritten) {
    const std::string filter = io::unsafe_filter(io::h5::Id(H5Dget_create_plist(dataset->id())));
    if (filter.empty()) continue;
    observer.warn(
        fmt::format("{} is stored uncompressed in the output, as the filter {} cannot be relied on "
                    "to write every bit",
                    dataset->path(), filter));
  }
}

void Outputs::export_sheet(const io::Sheet& sheet, const io::Path& target, const io::Format& format,
                           bool flags, const io::Tick& tick) const {
  if (format.hdf5) return io::h5::export_sheet(comm_, sheet, target, flags, tick);
  io::csv::export_sheet(comm_, sheet, target, format, tick);
}

io::Path Outputs::write_output(const io::Tick& tick) const {
  if (plan_.matrix != nullptr) {
    return assemble_matrix(comm_, workspace_, *plan_.matrix, plan_.assembly, tick);
  }
  const io::Sheet& sheet = tables_.input().sheet();
  io::Path draft = workspace_.draft_file();
  if (patch_) {
    copy_file(comm_, sheet.files().front(), draft, tick);
    on_root(comm_, [&] { patch_->apply(draft, fills_, tick); });
  } else if (plan_.assembly == Assembly::spliced) {
    dynamic_cast<const io::CsvSheet&>(sheet).write_filled(comm_, fills_, draft,
                                                          plan_.format.compressed, tick);
  } else {
    export_sheet(io::FilledView(sheet, fills_), draft, plan_.format, false, tick);
  }
  return draft;
}

void Outputs::close_staging(const io::Tick& tick) {
  if (comm_.size() > 1) together(comm_, [&] { staging_.sync(); });
  if (plan_.assembly == Assembly::in_place)
    copy_around_matrix(comm_, *plan_.matrix, workspace_.rows_file(), tick);
  together(comm_, [&] { staging_.reopen(); });
}

void Outputs::write_drafts(std::vector<Range> pieces, const io::Tick& tick) {
  draft_ = write_output(tick);
  if (for_indicator_) {
    export_sheet(io::IndicatorView(tables_.input().sheet(), fills_), for_indicator_->draft_file(),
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
    workspace_.hand_over(draft_, publication);  // Last, so that where it is, the others are too.
    publication.commit();
    workspace_.forget_checkpoint();
  });
}

}  // namespace kinfill::job
