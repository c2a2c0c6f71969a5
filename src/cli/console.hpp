#pragma once

#include <cstdint>
#include <cstdio>
#include <set>
#include <string>
#include <string_view>

#include "core/stopwatch.hpp"
#include "core/wording.hpp"
#include "job/job.hpp"

namespace kinfill::cli {

/// Such as "0.25 s", "3 min 05 s" or "2 h 10 min".
[[nodiscard]] std::string format_seconds(double seconds);

/// Everything that the user sees. Results go to standard output; progress and trouble, to standard
/// error. On every rank but the first it prints nothing.
class Console : public job::Observer {
 public:
  explicit Console(bool speaks);

  /// From now on, only warnings and errors.
  void be_quiet() { quiet_ = true; }
  /// From now on `say` uses standard error, as a file is to go to standard output.
  void spare_standard_output() { account_stream_ = stderr; }

  void say(std::string_view text);
  /// Prints even when quiet: it is what the user asked for.
  void answer(std::string_view text);
  /// Copies a file to standard output, from byte `first` on. False if not all of it was taken.
  bool pass_on(const io::Path& file, std::uint64_t first = 0);
  void fail(std::string_view text);
  /// The exit status of a command that has succeeded: 1, with an error, if its results were lost.
  [[nodiscard]] int finish();

  void started(const job::Shape& shape) override;
  void note(const std::string& text) override { say(text); }
  void warn(const std::string& text) override;
  void evaluated(const job::Job& job, const tune::Evaluation& evaluation) override;
  void resumed(RowNumber rows) override;
  void progress(RowNumber done, RowNumber total) override;

 private:
  void print(std::FILE* stream, std::string_view text);
  void note_failed_output();

  std::set<std::string> warned_;
  std::FILE* account_stream_ = stdout;
  bool speaks_;
  bool on_terminal_;
  bool quiet_ = false;
  bool bar_shown_ = false;
  int output_error_ = 0;
  RowNumber rows_before_ = 0;
  std::optional<Stopwatch> working_;
  double next_report_ = 0;
};

}  // namespace kinfill::cli
