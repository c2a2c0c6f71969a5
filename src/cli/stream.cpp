// A stream is filled in *batches* of rows. Each is an ordinary job, on a file that begins with some
// *context*: the header and rows that have been written already. Those show the job how the table
// is laid out and what its values are like, and are then dropped from its output and its counts.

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

/// The context has this much from the start of the stream, and up to twice as much of later rows.
constexpr std::uint64_t kOpeningBytes = 64 * 1024;
constexpr double kLeastSecondsToWait = 0.2;

/// Passes on the first warnings, and nothing that tells of one batch alone.
class Warnings final : public job::Observer {
 public:
  explicit Warnings(Console& console) : console_(console) {}

  void warn(const std::string& text) override {
    constexpr std::size_t kMost = 50;
    if (told_.size() == kMost || !told_.insert(text).second) return;
    console_.warn(text);
    if (told_.size() == kMost) console_.warn("any further warnings are not shown");
  }
  void started(const job::Shape& /*shape*/) override {}
  void note(const std::string& /*text*/) override {}
  void evaluated(const job::Job& /*job*/, const tune::Evaluation& /*evaluation*/) override {}
  void resumed(RowNumber /*rows*/) override {}
  void progress(RowNumber /*done*/, RowNumber /*total*/) override {}

 private:
  Console& console_;
  std::set<std::string> told_;
};

/// The whole file of an earlier batch, and what came of it.
struct Context {
  std::uint64_t bytes = 0;
  std::uint64_t lines = 0;
  std::string output;
  Tally tally;
  schema::LeftByReason left{};
};

/// Adds the counts of a batch, without those of its context.
void add_batch(job::RunStats& total, const job::RunStats& batch, const Context& context) {
  total.options = batch.options;
  total.peak_memory_bytes = batch.peak_memory_bytes;
  for (const auto count : {&Tally::from_donors, &Tally::from_mean, &Tally::left_missing})
    total.tally.*count += batch.tally.*count - context.tally.*count;
  for (std::size_t reason = 0; reason < total.left.size(); ++reason)
    total.left[reason] += batch.left[reason] - context.left[reason];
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
        warnings_(console),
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
    job_.tables.input_text.earlier = earlier_;
  }

  std::optional<job::RunStats> go() {
    try {
      while (!has_ended_) {
        if (!collect() || !fill()) return {};
      }
    } catch (const std::exception&) {
      if (lines_written_ == 0) throw;
      const AgreedFailure failure = describe(std::current_exception());
      throw AgreedFailure(failure.cause(),
                          fmt::format("{}\nOnly the first {} went to standard output.",
                                      failure.what(), counted(lines_written_, "line")));
    }
    return std::move(total_);
  }

 private:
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
  /// False if the output is closed meanwhile.
  bool collect() {
    const std::uint64_t wanted = opening_.bytes < kOpeningBytes ? kOpeningBytes : batch_bytes_;
    const double patience = std::max(kLeastSecondsToWait, 2 * quickest_seconds_.value_or(0));
    std::optional<Stopwatch> waiting;
    if (!text_.is_empty()) waiting.emplace();
    while (size_ - context_.bytes < wanted) {
      if (const std::string rows = text_.take_far_from_end(std::min(wanted, kMiB)); !rows.empty()) {
        append(rows);
        continue;
      }
      if (waiting && waiting->seconds() >= patience) {
        append(text_.take_up_to_end(wanted));
        if (size_ > context_.bytes) break;
        waiting.reset();
      }
      const std::optional<std::string_view> more = pipe_.read();
      if (!more) {
        take_all();
        return true;
      }
      if (more->empty() && is_output_closed()) return false;
      text_.add(*more);
      if (!waiting && !more->empty()) waiting.emplace();
    }
    if (context_.bytes == 0 && !is_plain_text()) {
      console_.note("No rows come out until the input ends, as it is not plain text");
      take_all();
    }
    return true;
  }

  /// Makes all the rest of the input part of this batch.
  void take_all() {
    if (lines_written_ > 0) job_.tables.input_text.footer_lines = text_.footer_lines();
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

  /// Fills the batch, and writes what follows its context. False if the output is closed.
  bool fill() {
    const Stopwatch watch;
    const bool is_only_batch = lines_written_ == 0 && has_ended_;
    job::Observer& observer = is_only_batch ? static_cast<job::Observer&>(console_) : warnings_;
    job::Job job = job_;
    if (!has_ended_) job.tables.input_text.footer_lines = 0;
    earlier_->lines_left_out = lines_written_ - context_.lines;
    const job::Setup setup(comm_, job, observer);
    setup.announce(observer);
    job::RunStats stats = job::run(comm_, setup, job, observer, [](const auto&, auto&) {});
    check_context_is_unchanged(setup.tables.input().sheet());
    quickest_seconds_ = std::min(quickest_seconds_.value_or(kInfinity), watch.seconds());

    if (!console_.pass_on(job_.output, context_.output.size())) return false;
    if (is_only_batch) {
      total_ = std::move(stats);
      return true;
    }
    if (lines_written_ == 0 || has_ended_) describe_table(setup.tables);
    add_batch(total_, stats, context_);
    lines_written_ += lines_ - context_.lines;
    if (!has_ended_) keep_context(stats);
    return true;
  }

  void check_context_is_unchanged(const io::Sheet& sheet) const {
    const io::File output(job_.output, io::File::Mode::read);
    std::string start(std::min(context_.output.size(), output.size()), '\0');
    output.read(0, std::as_writable_bytes(std::span(start)));
    if (start == context_.output) return;
    throw InputError(
        fmt::format("{}: the rows after line {} show that earlier ones were misunderstood; name a "
                    "file as OUTPUT, so that all are read first",
                    sheet.label(), lines_written_));
  }

  void describe_table(const schema::Tables& tables) {
    for (const std::string& note : tables.describe()) {
      if (notes_.insert(note).second) console_.note(note);
    }
  }

  /// Leaves in the file what the next batch begins with: all of this one, or else the opening.
  void keep_context(const job::RunStats& stats) {
    const bool opens = opening_.bytes < kOpeningBytes;
    context_ = opens || size_ <= opening_.bytes + 2 * kOpeningBytes
                   ? Context{size_, lines_, io::read_text(job_.output), stats.tally, stats.left}
                   : opening_;
    if (opens) opening_ = context_;
    size_ = context_.bytes;
    lines_ = context_.lines;
    batch_.allocate(size_);
  }

  const mpi::Communicator& comm_;
  job::Job job_;
  Console& console_;
  Warnings warnings_;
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
  std::optional<double> quickest_seconds_;  ///< That a batch has taken.
  Context opening_;
  Context context_;
  std::shared_ptr<io::csv::EarlierText> earlier_ = std::make_shared<io::csv::EarlierText>();
  std::set<std::string> notes_;
  job::RunStats total_;
};

}  // namespace

bool is_filter(const job::Job& job) {
  return job.model && job.output == "-" && is_pipe(job.tables.input.file);
}

std::string_view obstacle_to_streaming(const job::Job& job) {
  const schema::FittedColumns& columns = job.model->description().columns;
  if (columns.transposed || !columns.time.empty()) return "a fill depends on other rows";
  if (!columns.features.censored.empty() || job.options.strategy == Strategy::random_sample ||
      job.draws > 0)
    return "a fill may depend on its row's number";
  if (!job.tables.gaps.leave.empty())
    return "a rule for --leave is checked against all rows; give it to 'kinfill fit' instead";
  if (job.indicator || job.donors || job.intervals || job.summary || job.report)
    return "another file is to be written too";
  return {};
}

std::optional<job::RunStats> stream(const mpi::Communicator& comm, job::Job job, Console& console) {
  std::optional<Stream> rows;
  together(comm, [&] { rows.emplace(comm, std::move(job), console); });
  return rows.value().go();
}

}  // namespace kinfill::cli
