#pragma once

#include <string_view>

#include "io/flags.hpp"

/// The command line's words, for the messages of the folders that do not know them.
namespace kinfill::schema {

inline constexpr io::Flags kFlags{.dataset = "--dataset",
                                  .separator = "--separator",
                                  .decimal = "--decimal",
                                  .header = "--header",
                                  .footer = "--footer",
                                  .missing = "--missing",
                                  .ignore = "--ignore",
                                  .round = "--round",
                                  .transpose = "--transpose"};
inline constexpr std::string_view kTrainDatasetFlag = "--train-dataset";
inline constexpr std::string_view kForceFlag = "--force";

}  // namespace kinfill::schema
