#pragma once

#include <memory>

#include "job/job.hpp"
#include "schema/tables.hpp"

/// Each of these is collective on `comm`.
namespace kinfill::job {

/// Opens the input, and finds what each of its columns holds. A `model` adds its markers of gaps.
[[nodiscard]] std::shared_ptr<io::Sheet> open_input(const Collectives& comm,
                                                    const schema::Choices& choices,
                                                    const model::ModelFile* model = nullptr);

/// Opens the input and the training table or the model, and matches their columns.
[[nodiscard]] schema::Tables open_tables(const Collectives& comm, const Job& job);

}  // namespace kinfill::job
