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
/// With two tables, advice about the layout of one must not count for the other.
inline constexpr io::Flags kInputFlags = [] {
  io::Flags flags = kFlags;
  flags.separator = "--input-separator";
  flags.decimal = "--input-decimal";
  flags.header = "--input-header";
  flags.footer = "--input-footer";
  return flags;
}();
inline constexpr io::Flags kTrainFlags = [] {
  io::Flags flags = kFlags;
  flags.dataset = "--train-dataset";
  flags.separator = "--train-separator";
  flags.decimal = "--train-decimal";
  flags.header = "--train-header";
  flags.footer = "--train-footer";
  return flags;
}();
inline constexpr std::string_view kForceFlag = "--force";
inline constexpr std::string_view kTimeFlag = "--time";
inline constexpr std::string_view kBelowLimitFlag = "--below-limit";
inline constexpr std::string_view kLogFlag = "--log";
inline constexpr std::string_view kGroupByFlag = "--group-by";

}  // namespace kinfill::schema
