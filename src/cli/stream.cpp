#include "cli/stream.hpp"

#include <fmt/format.h>

#include <set>

#include "cli/pipes.hpp"
#include "core/failure.hpp"
#include "io/csv/arriving_text.hpp"
#include "io/csv/text_file.hpp"
#include "job/run.hpp"
#include "kinfill/error.hpp"

namespace kinfill::cli {
namespace {

/// The lead grows by whole batches until it has this much.
constexpr std::uint64_t kLeadBytes = 64 * 1024;
/// A table may need this many lines to show which of them is its header.
constexpr std::uint64_t kFewLines = 8;

/// Passes on warnings, and nothing that tells of one batch alone.
class Warnings final : public job::Observer {
 public:
  explicit Warnings(Console& console) : console_(console) {}

  void warn(const std::string& text) override { console_.warn(text); }
  void started(const job::Shape& /*shape*/) override {}
  void note(const std::string& /*text*/) override {}
  void evaluated(const job::Job& /*job*/, const tune::Evaluation& /*evaluation*/) override {}
  void resumed(RowNumber /*rows*/) override {}
  void progress(RowNumber /*done*/, RowNumber /*total*/) override {}

 private:
  Console& console_;
};

/// Adds the counts of a batch, without those of its lead.
void add_batch(job::RunStats& total, const job::RunStats& batch, const job::RunStats& lead) {
  total.options = batch.options;
  total.peak_memory_bytes = batch.peak_memory_bytes;
  total.shape.rows += batch.shape.rows - lead.shape.rows;
  for (const auto count : {&Tally::from_donors, &Tally::from_mean, &Tally::left_missing})
    total.tally.*count += batch.tally.*count - lead.tally.*count;
  for (std::size_t reason = 0; reason < total.left.size(); ++reason)
    total.left[reason] += batch.left[reason] - lead.left[reason];
  total.seconds.resize(batch.seconds.size());
  for (std::size_t i = 0; i < batch.seconds.size(); ++i)
    total.seconds[i] = {batch.seconds[i].first, total.seconds[i].second + batch.seconds[i].second};
}

class Stream {
 public:
  Stream(const mpi::Communicator& comm, job::Job job, Console& console)
      : comm_(comm),
        job_(std::move(job)),
        console_(console),
        pipes_(comm.size()),
        batch_path_(pipes_.place_for("input")),
        batch_(batch_path_, io::File::Mode::create_new),
        pipe_(job_.tables.input.file),
        text_(with_names(job_)),
        // Each batch indexes the model's rows again, which must be a small part of its time.
        batch_bytes_(
            std::max(32 * kMiB, 4 * std::filesystem::file_size(job_.model->files().front()))) {
    job_.tables.input = {batch_path_, job_.tables.input.dataset, pipe_.label()};
    job_.output = pipes_.hold_output(job_);
    job_.force = true;
  }

  std::optional<job::RunStats> go() {
    do {
      collect();
      if (!fill()) return {};
    } while (!has_ended_);
    return std::move(total_);
  }

 private:
  /// The first rows, whose text stays at the start of the batch's file.
  struct Lead {
    std::uint64_t bytes = 0;
    std::uint64_t lines = 0;
    std::string output;
    job::RunStats stats;
  };

  static io::csv::DialectOptions with_names(const job::Job& job) {
    io::csv::DialectOptions given = job.tables.input_text;
    given.known_names = job.model->description().columns.names;
    return given;
  }

  void append(std::string_view text) {
    batch_.write(size_, std::as_bytes(std::span(text)));
    size_ += text.size();
    lines_ += io::csv::count_lines(text);
  }

  /// Adds rows to the batch until it is full, they have waited long enough, or the input ends.
  void collect() {
    const std::uint64_t before = size_;
    const std::uint64_t wanted = lead_.bytes < kLeadBytes ? kLeadBytes : batch_bytes_;
    std::optional<Stopwatch> waiting(std::in_place);
    if (text_.pending().empty()) waiting.reset();
    while (size_ - before < wanted) {
      const std::uint64_t size = size_;
      append(text_.take_plenty(std::min(wanted, kMiB)));
      if (size_ > size) continue;
      if (waiting && waiting->seconds() >= patience_) {
        append(text_.take_latest(wanted));
        if (size_ > before) break;
        waiting.reset();
      }
      const std::optional<std::string_view> more = pipe_.read();
      if (!more) return finish();
      text_.add(*more);
      if (!waiting && !more->empty()) waiting.emplace();
    }
    if (before == 0 && !is_plain_text()) finish();
  }

  /// Makes all the rest of the input part of this batch.
  void finish() {
    append(text_.take_rest());
    pipe_.copy_rest(batch_, size_);
    has_ended_ = true;
  }

  /// Nothing else can be read in part.
  [[nodiscard]] bool is_plain_text() const {
    try {
      return io::container_of({batch_path_, ""}) == io::Container::text &&
             io::csv::TextFile(batch_path_, "").is_plain();
    } catch (const InputError&) {
      return false;
    }
  }

  /// Fills the batch, and writes what follows its lead. False if the output is closed.
  bool fill() {
    const Stopwatch watch;
    job::RunStats stats;
    try {
      stats = run_batch();
    } catch (const std::exception&) {
      const AgreedFailure failure = describe(std::current_exception());
      if (lines_written_ > 0) {
        throw AgreedFailure(failure.cause(),
                            fmt::format("{}\nOnly the first {} went to standard output.",
                                        failure.what(), counted(lines_written_, "line")));
      }
      if (has_ended_ || failure.cause() != Cause::bad_input || lines_ >= kFewLines ||
          size_ >= kLeadBytes)
        throw;
      return true;
    }
    patience_ = std::max(kLeastPatience, 2 * (quickest_ = std::min(quickest_, watch.seconds())));
    if (!console_.pass_on(job_.output, lead_.output.size())) return false;

    if (lines_written_ == 0 && has_ended_) {
      total_ = std::move(stats);
      return true;
    }
    add_batch(total_, stats, lead_.stats);
    lines_written_ += lines_ - lead_.lines;
    if (lead_.bytes < kLeadBytes && !has_ended_)
      lead_ = {size_, lines_, io::read_text(job_.output), std::move(stats)};
    batch_.allocate(size_ = lead_.bytes);
    lines_ = lead_.lines;
    return true;
  }

  job::RunStats run_batch() {
    job::Job job = job_;
    if (!has_ended_) job.tables.input_text.footer_lines = 0;
    job.tables.input_text.lines_left_out = lines_written_ - lead_.lines;
    const bool is_whole = lines_written_ == 0 && has_ended_;
    Warnings warnings(console_);
    job::Observer& observer = is_whole ? static_cast<job::Observer&>(console_) : warnings;
    const job::Setup setup(comm_, job, observer);
    setup.announce(observer);
    job::RunStats stats = job::run(comm_, setup, job, observer, [](const auto&, auto&) {});
    if (is_whole) return stats;

    check_is_read_as_before(setup.tables.input().sheet());
    if (lines_written_ == 0 || has_ended_) {
      for (const std::string& note : setup.tables.describe()) {
        if (notes_.insert(note).second) console_.note(note);
      }
    }
    return stats;
  }

  /// Later rows may show that those already written were misunderstood.
  void check_is_read_as_before(const io::Sheet& sheet) {
    decimals_.has_commas |= sheet.decimals().has_commas;
    decimals_.assumes_point |= sheet.decimals().assumes_point;
    const io::File output(job_.output, io::File::Mode::read);
    std::string start(std::min(lead_.output.size(), output.size()), '\0');
    output.read(0, std::as_writable_bytes(std::span(start)));
    if (start == lead_.output && !(decimals_.has_commas && decimals_.assumes_point)) return;
    throw InputError(
        fmt::format("{}: rows after line {} change how the first ones are read; add {}, {} or {}, "
                    "or name a file as OUTPUT",
                    sheet.label(), lines_written_, sheet.flags().decimal, sheet.flags().separator,
                    sheet.flags().header));
  }

  static constexpr double kLeastPatience = 0.2;

  const mpi::Communicator& comm_;
  job::Job job_;
  Console& console_;
  Pipes pipes_;
  io::Path batch_path_;
  io::File batch_;
  InputPipe pipe_;
  io::csv::ArrivingText text_;
  std::uint64_t batch_bytes_;
  std::uint64_t size_ = 0;   ///< Of the batch's file.
  std::uint64_t lines_ = 0;  ///< Likewise.
  std::uint64_t lines_written_ = 0;
  bool has_ended_ = false;
  double quickest_ = kInfinity;       ///< The seconds that any batch took.
  double patience_ = kLeastPatience;  ///< How many seconds a row waits for others to join it.
  Lead lead_;
  io::Sheet::Decimals decimals_;
  std::set<std::string> notes_;
  job::RunStats total_;
};

}  // namespace

bool can_stream(const job::Job& job) {
  if (!job.model || job.output != "-" || !is_pipe(job.tables.input.file)) return false;
  const schema::FittedColumns& columns = job.model->description().columns;
  // Chance, which some methods use, goes by a row's number.
  const bool rows_stand_alone = !columns.transposed && columns.time.empty() &&
                                columns.features.censored.empty() &&
                                job.options.strategy != Strategy::random_sample && job.draws == 0;
  return rows_stand_alone && !job.indicator && !job.donors && !job.intervals && !job.summary &&
         !job.report;
}

std::optional<job::RunStats> stream(const mpi::Communicator& comm, job::Job job, Console& console) {
  std::optional<Stream> rows;
  together(comm, [&] { rows.emplace(comm, std::move(job), console); });
  return rows.value().go();
}

}  // namespace kinfill::cli
