#include "io/parquet/parquet_sheet.hpp"

#include <fmt/format.h>
#include <parquet/statistics.h>

#include <cmath>

#include "core/parallel.hpp"
#include "core/wording.hpp"
#include "io/parquet/cells.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::pq {
namespace {

/// From here on, not every integer is a double.
constexpr double kInexact = 0x1p53;

std::vector<std::string> names_in(const SourceFile& file) {
  std::vector<std::string> names;
  for (const SourceFile::Field& field : file.fields) names.push_back(field.name);
  return names;
}

}  // namespace

ParquetSheet::ParquetSheet(TableFiles files, const Flags& flags) : parts_(std::move(files)) {
  flags_ = flags;
  format_.container = Container::parquet;
  add_files(parts_);
  std::vector<std::optional<SourceFile>> opened(files_.size());
  parallel_pieces(files_.size(), 1, [&](Range one) {
    opened[one.begin].emplace(files_[one.begin], parts_.label_of(one.begin));
  });
  for (std::optional<SourceFile>& source : opened) add_source(std::move(source.value()));
  describe_columns();
  cursors_.resize(columns_.size());
  remarks_.push_back(fmt::format("Parquet, in {}{}", counted(groups_.size(), "row group"),
                                 parts_.folder ? " of " + counted(files_.size(), "file") : ""));
}

void ParquetSheet::add_source(SourceFile source) {
  constexpr std::uint64_t kMostRows = std::uint64_t{1}
                                      << 40;  // So that no count of bytes overflows.
  constexpr std::uint64_t kUsualPageBytes = kMiB;
  if (!sources_.empty())
    parts_.check_same_columns(sources_.size(), names_in(source), 0, names_in(sources_.front()));
  for (int number = 0; number < source.metadata->num_row_groups(); ++number) {
    const auto group = source.metadata->RowGroup(number);
    const auto rows = static_cast<std::uint64_t>(group->num_rows());
    const auto bytes =
        static_cast<std::uint64_t>(std::max<std::int64_t>(0, group->total_byte_size()));
    if (rows == 0) continue;
    if (rows > kMostRows - rows_)
      throw InputError(fmt::format("{} declares over {} rows", label_, kMostRows));
    groups_.push_back({sources_.size(), number, {rows_, rows_ + rows}, bytes});
    rows_ += rows;
    row_bytes_ = std::max(row_bytes_, bytes / rows);
    decoded_bytes_ =
        std::max(decoded_bytes_, std::min(bytes, source.fields.size() * kUsualPageBytes));
  }
  file_ends_.push_back(rows_);
  sources_.push_back(std::move(source));
}

void ParquetSheet::describe_columns() {
  const std::vector<std::string> index = sources_.front().index_columns();
  for (std::size_t j = 0; j < sources_.front().fields.size(); ++j) {
    Column& column =
        columns_.emplace_back(Column{.name = sources_.front().fields[j].name, .whole = true});
    const SourceFile* typed = nullptr;
    for (const SourceFile& source : sources_) {
      const ColumnType& type = source.fields[j].type;
      if (type.is_null()) continue;
      if (typed != nullptr && type.kind() != column.kind) {
        throw InputError(fmt::format("{} has another type for the column {} than {} has",
                                     source.label, cite(column.name), typed->label));
      }
      typed = &source;
      column.kind = type.kind();
      column.whole &= type.decimals().has_value();
      column.is_flag |= type.kind() == Kind::number && source.fields[j].category;
    }
    if (column.kind != Kind::other && std::ranges::count(index, column.name) > 0)
      column.kind = Kind::label;
  }
}

bool ParquetSheet::survey_column(std::uint32_t column) {
  bool is_blank = true;
  bool may_be_inexact = false;
  for (const Group& group : groups_) {
    const SourceFile& source = sources_[group.file];
    const SourceFile::Field& field = source.fields[column];
    if (field.type.is_null() || (!is_blank && !field.type.is_whole())) continue;
    source.guard([&] {
      const auto known =
          source.metadata->RowGroup(group.number)->ColumnChunk(field.leaf)->statistics();
      const bool has_no_value =
          known && known->HasNullCount() && std::cmp_equal(known->null_count(), group.rows.size());
      is_blank &= has_no_value;
      if (has_no_value || !field.type.is_whole()) return;
      if (!known || !known->HasMinMax()) return void(may_be_inexact = true);
      with_type(known->physical_type(), [&]<class Type>(Type /*tag*/) {
        const auto& typed = static_cast<const parquet::TypedStatistics<Type>&>(*known);
        may_be_inexact |= field.type.number(typed.min()) <= -kInexact ||
                          field.type.number(typed.max()) >= kInexact;
      });
    });
  }
  columns_[column].blank = is_blank;
  return may_be_inexact;
}

/// Collective on `comm`.
void ParquetSheet::find_large_integers(const Collectives& comm, ColumnNumbers columns,
                                       const Tick& tick) {
  Collectives::Words found(columns.size());
  together(comm, [&] {
    Range rest = Range{0, rows_}.part(comm.rank(), comm.size());
    while (!rest.empty() && std::ranges::count(found, 0) > 0) {
      tick();
      const Range rows = rest.take(fit_count(kMiB, columns.size() * sizeof(double)));
      Table block(rows.size(), columns.size());
      read(rows.begin, columns, block.span());
      for (std::size_t i = 0; i < block.view().cells().size(); ++i)
        found[i % columns.size()] |= std::abs(block.view().data[i]) >= kInexact ? 1 : 0;
    }
  });
  comm.or_words(found);
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns_[columns[i]].beyond_doubles = found[i] != 0;
}

void ParquetSheet::settle(const Collectives& comm, Markers markers, const Tick& tick) {
  markers_ = std::move(markers);
  std::vector<std::uint32_t> in_doubt;
  together(comm, [&] {
    for (std::uint32_t j = 0; j < columns_.size(); ++j) {
      if (columns_[j].kind != Kind::other && survey_column(j)) in_doubt.push_back(j);
    }
  });
  find_large_integers(comm, in_doubt, tick);
}

void ParquetSheet::visit_parts(Range rows, std::uint64_t at_once,
                               const std::function<void(const Group&, Range)>& visit) const {
  for (Range rest = rows; !rest.empty();) {
    const Group& group = *std::ranges::partition_point(
        groups_, [&](const Group& each) { return each.rows.end <= rest.begin; });
    sources_[group.file].guard([&] {
      if (!open_.reader || open_file_ != group.file) open_ = sources_[group.file].open();
      open_file_ = group.file;
      visit(group, rest.take(std::min(at_once, group.rows.end - rest.begin)));
    });
  }
  check_unchanged(rows);
}

template <class Visit>
void ParquetSheet::visit_cells(const Group& group, Range part, std::uint32_t column,
                               const Visit& visit) const {
  const SourceFile::Field& field = sources_[group.file].fields[column];
  Cursor cursor = std::exchange(cursors_[column], {});  // If this fails, it is of no more use.
  if (cursor.group != &group || cursor.row > part.begin)
    cursor = {&group, group.rows.begin, open_.reader->RowGroup(group.number)->Column(field.leaf)};
  with_type(cursor.reader->type(), [&]<class Type>(Type /*tag*/) {
    static_cast<parquet::TypedColumnReader<Type>&>(*cursor.reader)
        .Skip(static_cast<std::int64_t>(part.begin - cursor.row));
    read_batches<Type>(*cursor.reader, part.size(), [&](std::size_t first, const auto& batch) {
      batch.for_each([&](std::size_t i, const auto* cell) { visit(first + i, field.type, cell); });
    });
  });
  cursor.row = part.end;
  if (part.end < group.rows.end) cursors_[column] = std::move(cursor);
}

template <class Cell>
bool ParquetSheet::is_marked(std::uint32_t column, const ColumnType& type, const Cell& cell) const {
  const double number = type.number(cell);
  if (is_gap(number) || (type.is_whole() && std::abs(number) >= kInexact))
    return markers_.match(column, type.text(cell));
  for (const std::size_t marker : markers_.in(column)) {
    if (type.as_stored(markers_.values[marker].number) == number) return true;
  }
  return false;
}

void ParquetSheet::read(RowNumber first, ColumnNumbers columns, TableSpan block) const {
  if (columns.empty()) return;
  // Threads decode a column each into a buffer that fits the cache, and then turn that into rows.
  constexpr std::uint64_t kFewestRows = 64;
  const std::uint64_t at_once =
      std::max(kFewestRows, fit_count(2 * kMiB, columns.size() * sizeof(double))) | 1;
  Table turned(columns.size(), std::min(at_once, block.rows));
  // A part is about one huge page. Were that new, threads would wait while one of them cleared it.
  constexpr std::size_t kPageCells = 4096 / sizeof(double);
  parallel_pieces(block.cells().size(), 8 * kMiB / sizeof(double), [&](Range cells) {
    for (std::size_t at = cells.begin; at < cells.end; at += kPageCells) block.data[at] = 0;
  });
  visit_parts({first, first + block.rows}, at_once, [&](const Group& group, Range part) {
    parallel_for(columns.size(), 16 * part.size(), [&](std::size_t j) {
      double* const numbers = turned.span()[j].data();
      const bool has_markers = markers_.by_column[columns[j]] != 0;
      visit_cells(
          group, part, columns[j], [&](std::size_t i, const ColumnType& type, const auto* cell) {
            numbers[i] = cell == nullptr || (has_markers && is_marked(columns[j], type, *cell))
                             ? kGap
                             : type.number(*cell);
          });
    });
    const TableView from = turned.view();
    parallel_for(part.size(), columns.size(), [&](std::size_t i) {
      const auto row = block[part.begin - first + i];
      for (std::size_t j = 0; j < row.size(); ++j) row[j] = from[j][i];
    });
  });
}

std::vector<std::string> ParquetSheet::read_text(Range rows, ColumnNumbers columns,
                                                 Wording wording) const {
  std::vector<std::string> texts(rows.size() * columns.size());
  visit_parts(rows, rows.size(), [&](const Group& group, Range part) {
    parallel_for(columns.size(), 16 * part.size(), [&](std::size_t j) {
      visit_cells(
          group, part, columns[j], [&](std::size_t i, const ColumnType& type, const auto* cell) {
            const bool hides_markers = markers_.by_column[columns[j]] != 0 &&
                                       (wording == Wording::levels || type.kind() == Kind::number);
            if (cell == nullptr || (hides_markers && is_marked(columns[j], type, *cell))) return;
            const bool has_zeros_to_drop = wording == Wording::levels && type.decimals() > 0;
            texts[(part.begin - rows.begin + i) * columns.size() + j] =
                has_zeros_to_drop ? format_number(type.number(*cell)) : type.text(*cell);
          });
    });
  });
  return texts;
}

std::string ParquetSheet::place_of(RowNumber row) const {
  const std::size_t file = file_with(row);
  return parts_.place_in(file, Sheet::place_of(row - rows_of_file(file).begin));
}

}  // namespace kinfill::io::pq
