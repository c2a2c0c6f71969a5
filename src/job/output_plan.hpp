#pragma once

#include <memory>

#include "io/table_writer.hpp"
#include "job/job.hpp"
#include "schema/source.hpp"

namespace kinfill::job {

/// The output's format, and what will write it.
struct OutputPlan {
  /// Throws InputError if the job's files cannot be written in the formats that they name.
  OutputPlan(const Job& job, const schema::Source& input);

  io::Format format;
  std::unique_ptr<io::TableWriter> writer;
};

}  // namespace kinfill::job
