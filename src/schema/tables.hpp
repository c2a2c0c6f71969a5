#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kinfill/options.hpp"
#include "schema/fitted_columns.hpp"
#include "schema/source.hpp"

namespace kinfill::schema {

/// The columns of a transposed table that are its samples. One that `choices` ignore may be in the
/// `other` table alone.
[[nodiscard]] std::vector<std::uint32_t> samples_in(const io::Sheet& sheet, const Choices& choices,
                                                    const io::Sheet* other = nullptr);

/// A job's tables, open, with their columns chosen and matched.
class Tables {
 public:
  /// The limit on groups times columns, for which every rank keeps a mean.
  static constexpr std::size_t kMostGroupCells = std::size_t{1} << 24;

  using SharedSheet = std::shared_ptr<const io::Sheet>;
  enum class Reading : std::uint8_t {
    shared_files,  ///< All ranks have the same sheets, and each reads a part.
    own_table,     ///< Each has a sheet of its own rows.
  };

  /// Collective on `comm`. The sheets are settled, and `train` may be null.
  Tables(const Collectives& comm, SharedSheet input, SharedSheet train, const Choices& choices);
  /// The same with a saved model's rows as the training table, and the columns that it chose.
  Tables(const Collectives& comm, SharedSheet input, SharedSheet model, const FittedColumns& fitted,
         Strategy method, const Choices& choices);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  /// Collective on `comm`. Reads the categories and groups, which must precede any other reading.
  void find_levels(const Collectives& comm, const io::Tick& tick,
                   Reading reading = Reading::shared_files);

  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] const Source& input() const { return *input_; }
  [[nodiscard]] const Source& train() const { return train_ ? *train_ : *input_; }
  [[nodiscard]] const SharedSheet& input_sheet() const { return input_sheet_; }
  [[nodiscard]] bool has_separate_train() const { return train_.has_value(); }
  /// Every file that is read.
  [[nodiscard]] std::vector<io::Path> files() const;
  /// The memory that each rank needs for the files' columns, levels and the means of groups.
  [[nodiscard]] std::uint64_t resident_bytes() const;

  /// Which columns are in use, and which are not, a line each.
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  void choose(const Choices& choices);
  void add_feature(Role role);

  SharedSheet input_sheet_;
  SharedSheet train_sheet_;
  std::vector<std::uint32_t> identifiers_;
  bool merges_spellings_;
  bool is_model_ = false;
  Features features_;
  std::optional<Source> input_;
  std::optional<Source> train_;
};

/// The part of a table with this many rows that this rank reads.
[[nodiscard]] inline Range own_rows(const Collectives& comm, RowNumber rows,
                                    Tables::Reading reading) {
  const Range all{0, rows};
  return reading == Tables::Reading::own_table ? all : all.part(comm.rank(), comm.size());
}

}  // namespace kinfill::schema
