#pragma once

#include <cstdint>

#include "io/hdf5/dataset.hpp"
#include "job/job.hpp"
#include "schema/source.hpp"

namespace kinfill::job {

/// How the output is made from the input and the staged rows.
enum class Assembly : std::uint8_t {
  // For a matrix of floats that is used whole, the staging file has its finished rows in its own
  // type.
  in_place,  ///< They go where they lie in the input; its other bytes are copied around them.
  chunks,    ///< A copy of the input gets new chunks.
  replaced,  ///< A copy of the input gets a new, plain dataset.
  // For any other table, the staging file has only the fills, as float64.
  patched,    ///< They are put into a copy of an HDF5 file.
  spliced,    ///< They are put into a copy of a text file.
  converted,  ///< The table is written anew, in the other format.
};

struct OutputPlan {
  /// Throws InputError if the job's files cannot be written in the formats that they name.
  OutputPlan(const Job& job, const schema::Source& input);

  io::Format format;
  Assembly assembly = Assembly::converted;
  /// The input's dataset, if the staging file has whole rows.
  const io::Dataset* matrix = nullptr;
};

}  // namespace kinfill::job
