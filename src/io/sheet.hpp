#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/collectives.hpp"
#include "core/table.hpp"
#include "io/file.hpp"
#include "io/flags.hpp"
#include "io/folder.hpp"
#include "io/format.hpp"
#include "io/hint.hpp"
#include "io/markers.hpp"

namespace kinfill::io {

enum class Kind : std::uint8_t {
  number,
  text,
  label,  ///< The file marks it as naming the rows.
  other,  ///< Neither numbers nor text.
};

struct Column {
  std::string name;  ///< Empty if the file gives none.
  Kind kind = Kind::number;
  bool blank = false;           ///< Known to hold nothing but gaps, so its kind is a guess.
  bool whole = false;           ///< Stored as integers or decimals, which as text keep every digit.
  bool beyond_doubles = false;  ///< Known to hold an integer above 2^53.
  bool padded = false;          ///< Its integers have leading zeros, as codes do.
  bool mixed = false;           ///< Numbers, but not all. The sheet has an objection to it.
  bool is_flag = false;         ///< The file says that its numbers are the codes of states.
  // These share a byte, which keeps a million columns within the memory bound.
  bool is_coordinate : 1 = false;  ///< The file says that it gives a row's time or place.
  bool holds_times : 1 = false;    ///< It is of Kind::other, but `read` gives seconds since 1970.
};

/// Why a column cannot be used as numbers as it stands. Until then, what is no number reads as a
/// gap.
struct Objection {
  std::string finding;  ///< With the line and the cell.
  /// Its cells that are not numbers, if they are a few words that likely mark gaps.
  std::vector<std::string> gap_words{};
  bool is_unreadable = false;  ///< Its numbers are in doubt too, and `finding` says what to add.
  bool has_limits = false;     ///< Some of its cells are such as "<0.5".
};

using ColumnNumbers = std::span<const std::uint32_t>;
/// Called often during long work. It may throw to stop it.
using Tick = std::function<void()>;

enum class Wording : std::uint8_t {
  as_is,
  /// As a category's levels: a gap is empty, and equal numbers are spelled alike.
  levels,
};

class TableWriter;

/// A table, with the rows and columns that its file's own software shows.
///
/// Whatever is wrong with it throws InputError. One thread at a time may use it.
class Sheet {
 public:
  Sheet(const Sheet&) = delete;
  Sheet& operator=(const Sheet&) = delete;
  virtual ~Sheet() = default;

  /// The file, and the dataset if there is one, for messages.
  [[nodiscard]] const std::string& label() const { return label_; }
  /// Those of the folder; or else the named file, and then every other that the cells come from.
  [[nodiscard]] const std::vector<Path>& files() const { return files_; }
  [[nodiscard]] const std::optional<Path>& folder() const { return folder_; }
  [[nodiscard]] std::span<const Column> columns() const { return columns_; }
  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] const Flags& flags() const { return flags_; }
  [[nodiscard]] bool has_names() const;
  /// Its name, or its number if it has none.
  [[nodiscard]] std::string name_of(std::size_t column) const;

  /// Collective on `comm`. Takes on the user's markers. Until then, only the columns' names are
  /// known.
  virtual void settle(const Collectives& comm, Markers markers, const Tick& tick) = 0;

  [[nodiscard]] RowNumber rows() const { return rows_; }
  /// Reads are fastest if they end at multiples of this many rows.
  [[nodiscard]] std::uint64_t band() const { return band_; }
  /// The most that a read must decode at once, in a chunk or a very long line.
  [[nodiscard]] std::uint64_t decoded_bytes() const { return decoded_bytes_; }
  /// Lines of nothing but separators.
  [[nodiscard]] std::uint64_t empty_lines() const { return empty_lines_; }
  /// How many cells the reads so far have taken for gaps only because of the file's valid range.
  [[nodiscard]] std::uint64_t cells_out_of_range() const { return out_of_range_; }
  /// How the file was understood, where it might have been otherwise.
  [[nodiscard]] const std::vector<std::string>& remarks() const { return remarks_; }
  /// For a mixed column.
  [[nodiscard]] const Objection& objection_to(std::size_t column) const {
    return objections_.at(column);
  }
  /// Throws if even the numbers of a mixed column are in doubt. The message also tells of any such
  /// doubt in the run's `other` table.
  void check_readable(std::size_t column, const Sheet* other = nullptr) const;
  /// Throws if custom alone chose its decimal mark, and the run's `other` table has another.
  void check_decimals_beside(const Sheet& other) const;
  /// Signs that it was not understood as the user meant.
  [[nodiscard]] const std::vector<Hint>& hints() const { return hints_; }

  /// Fills `block` with these columns of numbers, from row `first` on. A gap is NaN.
  virtual void read(RowNumber first, ColumnNumbers columns, TableSpan block) const = 0;
  /// The same shape, with 0.5 for a cell that says "<0.5", and otherwise NaN.
  virtual void read_limits(RowNumber first, ColumnNumbers columns, TableSpan block) const;
  /// The cells of any columns, row after row.
  [[nodiscard]] virtual std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                           Wording wording) const = 0;
  /// Removes from the front of `rest` as many rows as `read_text` should be given at once, for this
  /// many columns.
  [[nodiscard]] virtual Range take_text_rows(Range& rest, std::size_t columns) const;
  /// Collective on `comm`. How many gaps each of these columns has. None is of Kind::other.
  [[nodiscard]] virtual std::vector<std::uint64_t> count_gaps(const Collectives& comm,
                                                              ColumnNumbers columns,
                                                              const Tick& tick) const;
  /// Where a user would look for a row.
  [[nodiscard]] virtual std::string place_of(RowNumber row) const;

  /// The writer of a copy of its file, with the gaps filled. See `make_writer`. Only the sheets of
  /// files that can be imputed have one.
  [[nodiscard]] virtual std::unique_ptr<TableWriter> make_copier(const Format& format,
                                                                 bool may_stage_whole_rows) const;

  /// Throws if any of the files has changed since it was opened.
  void check_unchanged() const;
  /// Throws if it declares far more cells than its files can hold, which would take for ever to
  /// read.
  void check_is_stored() const;

 protected:
  /// About how much text to hold at once.
  static constexpr std::uint64_t kMostTextBytes = 16 * kMiB;

  Sheet() = default;
  /// Lists a file that is about to be read, and notes its state for `check_unchanged`.
  void add_file(const Path& file);
  /// The same for all of a table's files, whose label it takes too.
  void add_files(const TableFiles& files);
  /// Takes on all that is known of another sheet.
  void describe_as(const Sheet& other);

  // These three are for a sheet whose files each hold a stretch of its rows.
  [[nodiscard]] std::size_t file_with(RowNumber row) const;
  [[nodiscard]] Range rows_of_file(std::size_t file) const {
    return {file > 0 ? file_ends_[file - 1] : 0, file_ends_[file]};
  }
  /// Throws if a file with any of these rows has changed.
  void check_unchanged(Range rows) const;

  std::string label_;
  Format format_;
  Flags flags_;
  std::vector<Path> files_;
  std::vector<RowNumber> file_ends_;  ///< The row after each file's last.
  std::vector<Column> columns_;
  RowNumber rows_ = 0;
  std::uint64_t band_ = 1;
  std::uint64_t decoded_bytes_ = 0;
  std::uint64_t row_bytes_ = 0;  ///< Of an average row in memory, with its text. Zero if not known.
  std::uint64_t empty_lines_ = 0;
  mutable std::atomic<std::uint64_t> out_of_range_ = 0;
  std::vector<std::string> remarks_;
  std::vector<Hint> hints_;
  std::map<std::size_t, Objection> objections_;
  struct {
    bool has_commas = false;
    bool assumes_point = false;  ///< In cells such as 1.234, with none to show that it is right.
  } decimals_;

 private:
  void check_stamps(Range files) const;

  std::optional<Path> folder_;
  std::vector<std::uint64_t> stamps_;
};

/// Removes about `count` rows from the front of `rest`, ending where a band does if it can, so that
/// no chunk is decoded twice.
[[nodiscard]] Range take_rows(std::uint64_t band, Range& rest, std::uint64_t count);

}  // namespace kinfill::io
