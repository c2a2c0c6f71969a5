#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kinfill/error.hpp"
#include "kinfill/export.hpp"
#include "kinfill/options.hpp"
#include "kinfill/rows.hpp"

namespace kinfill {

/// One column of a table.
struct Column {
  /// New rows' columns are found by name, or by position if either table has no names.
  std::string name{};
  Role role = Role::number;  ///< It counts only in the training table.
  /// For a column of text, whose cells are positions in this list. Text is used only as a category
  /// or a group. Two tables' lists may differ.
  std::vector<std::string> levels{};
};

/// How a model is fitted.
struct Fitting {
  /// As on the command line, the method is the learned one unless kNN's settings are given or
  /// tuned.
  Options options{.strategy = Strategy::learned};
  TunedOptions tuned{};    ///< Those of `options` to choose by trial, as `kinfill tune` does.
  std::uint64_t seed = 1;  ///< Picks the cells that trials hide.

  // These mean what the program's options of the same names do. Lists name columns.
  bool as_is = false;
  std::vector<std::string> fill{};
  std::vector<std::string> leave{};
  double max_missing = 1;
  bool fill_all = false;
};

/// An imputer for tables with names, categories and groups. It keeps a copy of its training rows,
/// and is saved in the file that `kinfill fit` writes. Threads may use it as they may an Imputer.
///
/// Whatever is wrong with a table, the options or a model's file throws InputError.
class KINFILL_EXPORT Model {
 public:
  Model(TableView train, std::span<const Column> columns, const Fitting& fitting = {});
  explicit Model(const std::filesystem::path& file);

  /// As given, or as chosen.
  [[nodiscard]] const Options& options() const;

  /// Fills the gaps of `table` in place. A fill that is not among its column's `levels` is added to
  /// them. A level that the model never saw matches no donor's. If it throws, nothing has changed.
  Tally transform(TableSpan table, std::span<Column> columns) const;

  /// The file holds every training row, so only its owner can read it. It appears whole or not at
  /// all, and replaces any other.
  void save(const std::filesystem::path& file) const;

 private:
  struct Fitted;
  std::shared_ptr<const Fitted> fitted_;
};

}  // namespace kinfill
