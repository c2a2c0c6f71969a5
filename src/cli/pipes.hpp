#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "job/job.hpp"

namespace kinfill::cli {

/// Whether it is `-` or a named pipe.
[[nodiscard]] bool is_pipe(const io::Path& file);

/// Such a file, open for reading. It obeys a request to stop even while nothing arrives.
class InputPipe {
 public:
  explicit InputPipe(const io::Path& file);
  InputPipe(const InputPipe&) = delete;
  InputPipe& operator=(const InputPipe&) = delete;
  ~InputPipe();

  [[nodiscard]] const std::string& label() const { return label_; }
  /// What arrives within a moment, which may be empty; nothing at the end. Valid until the next
  /// call.
  [[nodiscard]] std::optional<std::string_view> read();
  void copy_rest(const io::File& copy, std::uint64_t offset);

 private:
  [[noreturn]] void fail(const char* action) const;

  std::string label_;
  std::string buffer_;
  int descriptor_;
  bool has_ended_ = false;
};

/// Whether standard output is a pipe whose reader has gone.
[[nodiscard]] bool is_output_closed();

/// Lets a pipe stand for a table. A table is read several times, and its output is whole before any
/// of it appears, so both pass through a private folder in `TMPDIR`, which lasts as long as this.
class Pipes {
 public:
  /// Collective on `comm`. Copies any of the tables that is `-` or a pipe, and names the copy in
  /// its place. That takes a lone rank.
  Pipes(const Collectives& comm, schema::Choices& tables);
  /// For a caller that reads its pipe by itself.
  explicit Pipes(std::size_t ranks) : ranks_(ranks) {}
  Pipes(const Pipes&) = delete;
  Pipes& operator=(const Pipes&) = delete;
  ~Pipes();

  /// A file to write in place of standard output. Throws InputError if the job cannot go there.
  [[nodiscard]] io::Path hold_output(const job::Job& job);
  /// A path in the folder. Throws InputError if there are several ranks.
  [[nodiscard]] io::Path place_for(const char* name);

 private:
  void take_in(io::TableName& table, const char* name);

  std::size_t ranks_;
  std::optional<io::Path> folder_;
};

}  // namespace kinfill::cli
