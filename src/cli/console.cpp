#include "cli/console.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>
#include <vector>

#include "cli/findings.hpp"
#include "host/signals.hpp"
#include "io/file.hpp"
#include "report/advice.hpp"

namespace kinfill::cli {
namespace {

constexpr std::size_t kBarWidth = 30;
constexpr double kSecondsBetweenBars = 0.2;
constexpr double kLeastSecondsBetweenLines = 10;
constexpr double kMostSecondsBetweenLines = 600;

/// Under mpirun a rank writes to a pipe, and it is mpirun's own output that may be a terminal.
bool user_has_terminal() {
  if (io::environment("TERM") == "dumb") return false;
  if (io::environment("OMPI_COMM_WORLD_SIZE").empty()) return isatty(STDERR_FILENO) != 0;
  std::error_code ignored;
  const std::string device =
      std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), ignored).string();
  return device.starts_with("/dev/pts/") || device.starts_with("/dev/tty");
}

}  // namespace

std::string format_seconds(double seconds) {
  if (seconds < 59.5) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 1);
  const auto whole = static_cast<std::uint64_t>(std::llround(std::min(seconds, 1e15)));
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Console::Console(bool speaks) : speaks_(speaks), on_terminal_(user_has_terminal()) {}

void Console::print(std::FILE* stream, std::string_view text) {
  if (!speaks_) return;
  if (std::exchange(bar_shown_, false)) io::write_now(stderr, "\r\x1b[K");
  // Names from a file must not be able to steer the terminal.
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' ' && c != '\n'; }, '?');
  if (!io::write_now(stream, line + "\n") && stream == stdout) note_failed_output();
}

void Console::note_failed_output() {
  // A reader that has gone away, such as `head`, has all that it wants.
  if (errno != EPIPE) output_error_ = errno;
}

bool Console::pass_on(const io::Path& file, std::uint64_t first) {
  const io::File source(file, io::File::Mode::read);
  std::vector<std::byte> buffer(kMiB / 16);
  for (Range rest{first, source.size()}; !rest.empty();) {
    // Once there is room, a signal cuts a write short, so a reader that stalls cannot hold off a
    // stop.
    constexpr int kMillisecondsBetweenLooks = 50;
    host::obey_stop_request();
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    if (poll(&output, 1, kMillisecondsBetweenLooks) <= 0) continue;
    const auto bytes = std::span(buffer).first(std::min(buffer.size(), rest.size()));
    source.read(rest.begin, bytes);
    const ssize_t written = ::write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (written < 0) {
      note_failed_output();
      return false;
    }
    rest.begin += static_cast<std::uint64_t>(written);
  }
  return true;
}

int Console::finish() {
  if (output_error_ == 0) return 0;
  fail("error: cannot write to standard output: " + std::generic_category().message(output_error_));
  return 1;
}

void Console::say(std::string_view text) {
  if (!quiet_) print(account_stream_, text);
}

void Console::answer(std::string_view text) { print(stdout, text); }

void Console::fail(std::string_view text) { print(stderr, fmt::format("kinfill: {}", text)); }

void Console::warn(const std::string& text) {
  if (warned_.insert(text).second) fail("warning: " + text);
}

void Console::started(const job::Shape& shape) {
  say(fmt::format("{}: {} of {}, on {} of {} ({})", shape.table, counted(shape.rows, "row"),
                  counted(shape.compared_columns(), "column"), counted(shape.ranks, "rank"),
                  counted(shape.threads, "thread"), shape.isa));
}

void Console::evaluated(const job::Job& job, const tune::Evaluation& evaluation) {
  for (const std::string& caution : report::cautions_about(evaluation)) warn(caution);
  if (!job.tunes) return;
  say("\n" + overall_text(evaluation));
  if (!job.output.empty()) say("Chose " + report::spell_out(evaluation.chosen.options));
}

void Console::resumed(RowNumber rows) {
  rows_before_ = rows;
  say(fmt::format("Resuming from a checkpoint of {}", counted(rows, "row")));
}

void Console::progress(RowNumber done, RowNumber total) {
  if (!speaks_ || quiet_) return;
  if (!working_) {
    working_.emplace();
    next_report_ = on_terminal_ ? kSecondsBetweenBars : kLeastSecondsBetweenLines;
  }
  const double elapsed = working_->seconds();
  if (elapsed < next_report_ || done <= rows_before_) return;

  const double fraction = static_cast<double>(done) / static_cast<double>(total);
  const double left =
      elapsed * static_cast<double>(total - done) / static_cast<double>(done - rows_before_);
  const std::string status = fmt::format(
      "{:3.0f}% of {}, about {} left", std::floor(100 * fraction), counted(total, "row"),
      left < 59 ? fmt::format("{:.0f} s", std::ceil(left)) : format_seconds(left));
  if (on_terminal_) {
    const std::string filled(static_cast<std::size_t>(fraction * kBarWidth), '#');
    io::write_now(stderr, fmt::format("\r[{:.<{}}] {}\x1b[K", filled, kBarWidth, status));
    bar_shown_ = true;
    next_report_ = elapsed + kSecondsBetweenBars;
  } else {
    print(stderr, status);
    next_report_ =
        elapsed + std::clamp(elapsed / 4, kLeastSecondsBetweenLines, kMostSecondsBetweenLines);
  }
}

}  // namespace kinfill::cli
