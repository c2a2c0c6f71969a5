#pragma once

#include <optional>

#include "job/job.hpp"

namespace kinfill::cli {

/// Lets a pipe stand for a table. A table is read several times, and its output is whole before any
/// of it appears, so both pass through a private folder in `TMPDIR`, which lasts as long as this.
class Pipes {
 public:
  /// Collective on `comm`. Copies any of the tables that is `-` or a pipe, and names the copy in
  /// its place. That takes a lone rank.
  Pipes(const Collectives& comm, schema::Choices& tables);
  Pipes(const Pipes&) = delete;
  Pipes& operator=(const Pipes&) = delete;
  ~Pipes();

  /// A file to write in place of standard output. Throws InputError if the job cannot go there.
  [[nodiscard]] io::Path hold_output(const job::Job& job);

 private:
  explicit Pipes(std::size_t ranks) : ranks_(ranks) {}

  void take_in(io::TableName& table, const char* name);
  [[nodiscard]] io::Path place_for(const char* name);

  std::size_t ranks_;
  std::optional<io::Path> folder_;
};

}  // namespace kinfill::cli
