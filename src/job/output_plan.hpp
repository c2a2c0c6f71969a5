#pragma once

#include <memory>

#include "io/table_writer.hpp"
#include "job/job.hpp"
#include "schema/tables.hpp"

namespace kinfill::job {

/// The output's format, and what will write it.
struct OutputPlan {
  /// Throws InputError if the job's files cannot be written in the formats that they name.
  OutputPlan(const Job& job, const schema::Tables& tables);

  io::Format format;
  bool is_folder = false;  ///< It is the copy of one.
  std::unique_ptr<io::TableWriter> writer;
};

}  // namespace kinfill::job
