#include "io/partitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/parallel.hpp"
#include "io/csv/census.hpp"
#include "io/number.hpp"
#include "io/table_writer.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

constexpr std::string_view kNullPartition = "__HIVE_DEFAULT_PARTITION__";

/// A key, and its value for each file. That is empty for a gap.
struct Partition {
  std::string key;
  std::vector<std::string> values;
};

/// Hive writes a character that a name cannot have as `%` and two hexadecimal digits.
std::string unescaped(std::string_view name) {
  std::string text;
  for (const char* at = name.begin(); at != name.end(); ++at) {
    unsigned char code = 0;
    const bool is_escape = *at == '%' && name.end() - at > 2 &&
                           std::from_chars(at + 1, at + 3, code, 16).ptr == at + 3;
    text += is_escape ? static_cast<char>(code) : *at;
    if (is_escape) at += 2;
  }
  return text;
}

std::vector<Partition> find_partitions(const TableFiles& files) {
  std::vector<Partition> partitions;
  for (std::size_t file = 0; files.folder && file < files.paths.size(); ++file) {
    std::vector<std::string> keys;
    std::vector<std::string> values;
    for (const std::string name : files.name_of(file).parent_path()) {
      const std::size_t equals = name.find('=');
      if (equals == std::string::npos) continue;
      keys.push_back(unescaped(name.substr(0, equals)));
      values.push_back(name.ends_with(kNullPartition) ? "" : unescaped(name.substr(equals + 1)));
    }
    for (std::size_t i = 0; file == 0 && i < keys.size(); ++i) partitions.push_back({keys[i], {}});
    if (!std::ranges::equal(keys, partitions, {}, {}, &Partition::key)) {
      throw InputError(fmt::format("{} does not lie in folders with the same keys as {}",
                                   files.label_of(file), files.label_of(0)));
    }
    for (std::size_t i = 0; i < keys.size(); ++i) partitions[i].values.push_back(values[i]);
  }
  return partitions;
}

/// The kind of column that these values would make in a text file.
Column column_for(const Partition& partition) {
  Column column{.name = partition.key, .blank = true};
  for (const std::string& value : partition.values) {
    if (value.empty()) continue;
    column.blank = false;
    if (!parse_number(value)) column.kind = Kind::text;
    column.padded |= csv::classify(value) == csv::kPadded;
    column.beyond_doubles |= is_beyond_doubles(value);
  }
  return column;
}

class PartitionedSheet final : public Sheet {
 public:
  PartitionedSheet(std::unique_ptr<Sheet> stored, std::vector<Partition> partitions)
      : stored_(std::move(stored)), width_(stored_->columns().size()) {
    for (Partition& partition : partitions) {
      const auto found = std::ranges::find(stored_->columns(), partition.key, &Column::name);
      const auto place = static_cast<std::size_t>(found - stored_->columns().begin());
      key_columns_.push_back(place < width_ ? place : width_ + partitions_.size());
      if (place == width_) partitions_.push_back(std::move(partition));
    }
    describe();
  }

  void settle(const Collectives& comm, Markers markers, const Tick& tick) override {
    for (std::size_t i = 0; i < partitions_.size(); ++i) {
      for (std::string& value : partitions_[i].values) {
        if (markers.match(width_ + i, value) ||
            markers.match(width_ + i, parse_number(value).value_or(kGap)))
          value.clear();
      }
    }
    stored_->settle(comm, std::move(markers), tick);
    describe();
  }

  void read(RowNumber first, ColumnNumbers columns, TableSpan block) const override {
    read_with(&Sheet::read, first, columns, block,
              [](const std::string& value) { return parse_number(value).value_or(kGap); });
  }
  void read_limits(RowNumber first, ColumnNumbers columns, TableSpan block) const override {
    read_with(&Sheet::read_limits, first, columns, block, [](const auto&) { return kGap; });
  }

  [[nodiscard]] std::vector<std::string> read_text(Range rows, ColumnNumbers columns,
                                                   Wording wording) const override {
    std::vector<std::string> stored = stored_->read_text(rows, stored_among(columns), wording);
    std::vector<std::string> texts;
    auto next = stored.begin();
    for (RowNumber row = rows.begin; row < rows.end; ++row) {
      for (const std::uint32_t j : columns)
        j < width_ ? texts.push_back(std::move(*next++)) : texts.push_back(value_at(row, j));
    }
    return texts;
  }
  [[nodiscard]] Range take_text_rows(Range& rest, std::size_t columns) const override {
    return stored_->take_text_rows(rest, columns);
  }

  [[nodiscard]] std::vector<std::uint64_t> count_gaps(const Collectives& comm,
                                                      ColumnNumbers columns,
                                                      const Tick& tick) const override {
    const std::vector<std::uint64_t> stored =
        stored_->count_gaps(comm, stored_among(columns), tick);
    std::vector<std::uint64_t> gaps;
    auto next = stored.begin();
    for (const std::uint32_t j : columns) gaps.push_back(j < width_ ? *next++ : gaps_in(j));
    return gaps;
  }
  [[nodiscard]] std::string place_of(RowNumber row) const override {
    return stored_->place_of(row);
  }

  [[nodiscard]] std::unique_ptr<TableWriter> make_copier(
      const Format& format, bool /*may_stage_whole_rows*/) const override {
    return std::make_unique<Copier>(*this, stored_->make_copier(format, false));
  }

 private:
  /// The files' own copier, once it is clear that no fill belongs in a folder's name.
  class Copier final : public TableWriter {
   public:
    Copier(const PartitionedSheet& sheet, std::unique_ptr<TableWriter> stored)
        : sheet_(sheet), stored_(std::move(stored)) {}

    Remarks plan(const Collectives& comm, const Fills& fills, const Tick& tick) override {
      together(comm, [&] {
        for (const Fills::Target& target : fills.targets) {
          if (!target.has_gaps || std::ranges::count(sheet_.key_columns_, target.column) == 0 ||
              (target.column >= sheet_.width_ && sheet_.gaps_in(target.column) == 0))
            continue;
          const std::string name = sheet_.name_of(target.column);
          throw InputError(fmt::format(
              "{}: column {} has gaps, but it comes from the names of folders, which cannot be "
              "filled; add {} {}",
              sheet_.label(), cite(name), sheet_.flags().ignore, shell_word(name)));
        }
      });
      return stored_->plan(comm, fills, tick);
    }
    void write(const Collectives& comm, const Fills& fills, const Path& staged, const Path& draft,
               const Tick& tick) const override {
      stored_->write(comm, fills, staged, draft, tick);
    }

   private:
    const PartitionedSheet& sheet_;
    std::unique_ptr<TableWriter> stored_;
  };

  void describe() {
    describe_as(*stored_);
    for (const Partition& partition : partitions_) {
      columns_.push_back(column_for(partition));
      remarks_.push_back(
          fmt::format("Column {} comes from the names of folders", cite(partition.key)));
    }
  }

  [[nodiscard]] std::vector<std::uint32_t> stored_among(ColumnNumbers columns) const {
    std::vector<std::uint32_t> stored(columns.begin(), columns.end());
    std::erase_if(stored, [&](std::uint32_t j) { return j >= width_; });
    return stored;
  }
  [[nodiscard]] const std::string& value_at(RowNumber row, std::size_t column) const {
    return partitions_[column - width_].values[file_with(row)];
  }
  [[nodiscard]] std::uint64_t gaps_in(std::size_t column) const {
    std::uint64_t gaps = 0;
    for (std::size_t file = 0; file < files_.size(); ++file)
      gaps += partitions_[column - width_].values[file].empty() ? rows_of_file(file).size() : 0;
    return gaps;
  }

  /// Takes the files' own columns from `read_stored`, and the others from `number_for(value)`.
  void read_with(decltype(&Sheet::read) read_stored, RowNumber first, ColumnNumbers columns,
                 TableSpan block, double (*number_for)(const std::string&)) const {
    const std::vector<std::uint32_t> stored = stored_among(columns);
    if (stored.size() == columns.size())
      return std::invoke(read_stored, *stored_, first, columns, block);
    const std::uint64_t at_once = fit_count(8 * kMiB, stored.size() * sizeof(double));
    Table buffer(std::min(at_once, block.rows), stored.size());
    for (Range rest{first, first + block.rows}; !rest.empty();) {
      const Range rows = rest.take(at_once);
      std::invoke(read_stored, *stored_, rows.begin, stored, buffer.span().slice(0, rows.size()));
      parallel_pieces(rows.size(), fit_count(kMiB / 4, columns.size() * sizeof(double)),
                      [&](Range some) {
                        std::vector<double> keys;
                        RowNumber end_of_file = 0;
                        for (std::size_t i = some.begin; i < some.end; ++i) {
                          if (const RowNumber row = rows.begin + i; row >= end_of_file) {
                            end_of_file = rows_of_file(file_with(row)).end;
                            keys.clear();
                            for (std::size_t j = width_; j < columns_.size(); ++j)
                              keys.push_back(number_for(value_at(row, j)));
                          }
                          const double* next = buffer.view()[i].data();
                          double* cell = block[rows.begin + i - first].data();
                          for (const std::uint32_t j : columns)
                            *cell++ = j < width_ ? *next++ : keys[j - width_];
                        }
                      });
    }
  }

  std::unique_ptr<Sheet> stored_;
  std::size_t width_;                     ///< The columns of `stored_`, which come first.
  std::vector<Partition> partitions_;     ///< Those that add a column.
  std::vector<std::size_t> key_columns_;  ///< Of all, whether the files store them or not.
};

}  // namespace

std::unique_ptr<Sheet> with_partitions(std::unique_ptr<Sheet> sheet, const TableFiles& files) {
  std::vector<Partition> partitions = find_partitions(files);
  if (partitions.empty()) return sheet;
  return std::make_unique<PartitionedSheet>(std::move(sheet), std::move(partitions));
}

}  // namespace kinfill::io
