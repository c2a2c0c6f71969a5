#pragma once

#include <cstdint>
#include <span>

#include "io/table_file.hpp"
#include "pipeline/workspace.hpp"

namespace kinfill::pipeline {

/// How the output is made from the input and the finished rows.
enum class Assembly : std::uint8_t {
  in_place,  ///< The rows go where they lie in the input; its other bytes are copied around them.
  chunks,    ///< A copy of the input gets new chunks.
  replaced,  ///< A copy of the input gets a new, plain dataset.
};

[[nodiscard]] Assembly choose_assembly(const io::TableFile& input);

/// The file in which ranks put finished rows: in the table's own type, row after row.
class Stage {
 public:
  /// Collective on `comm`. Claims the disk space, so that a lack of it shows before the search.
  Stage(const comm::Communicator& comm, const Workspace& workspace, const io::TableFile& input);

  /// Returns the fingerprint of what it wrote. `block` is spoiled.
  std::uint64_t write(RowNumber first_row, TableSpan block) const;
  /// The fingerprint of rows as they are in the file now.
  [[nodiscard]] std::uint64_t read_fingerprint(Range rows) const;
  void sync() const { file_->sync(); }

 private:
  const Workspace& workspace_;
  const io::TableFile& input_;
  std::uint64_t offset_;
  std::optional<io::File> file_;
};

}  // namespace kinfill::pipeline
