#include "io/parquet/export.hpp"

#include <arrow/util/utf8.h>
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/parallel.hpp"
#include "io/parquet/row_groups.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io::pq {
namespace {

using Columns = std::vector<std::uint32_t>;
using PhysicalType = parquet::Type::type;

constexpr std::uint64_t kGroupBytes = 32 * kMiB;

/// Collective on `comm`. The type for each of the sheet's columns; UNDEFINED if it cannot be read.
std::vector<PhysicalType> choose_types(const Collectives& comm, const Sheet& sheet,
                                       const Tick& tick) {
  enum : std::uint8_t { kHasValue = 1, kHasFraction = 2, kIsHuge = 4 };
  std::vector<PhysicalType> types;
  Columns numbers;
  for (const Column& column : sheet.columns()) {
    if (column.kind == Kind::number) numbers.push_back(static_cast<std::uint32_t>(types.size()));
    types.push_back(column.kind == Kind::other ? parquet::Type::UNDEFINED
                                               : parquet::Type::BYTE_ARRAY);
  }
  Collectives::Words traits(numbers.size());
  together(comm, [&] {
    Range rest = Range{0, numbers.empty() ? 0 : sheet.rows()}.part(comm.rank(), comm.size());
    for (; !rest.empty(); tick()) {
      const Range rows = rest.take(fit_count(kGroupBytes, numbers.size() * sizeof(double)));
      Table block(rows.size(), numbers.size());
      sheet.read(rows.begin, numbers, block.span());
      for (std::size_t i = 0; i < rows.size(); ++i) {
        for (std::size_t j = 0; j < numbers.size(); ++j) {
          const double cell = block.view()[i][j];
          if (is_gap(cell)) continue;
          const bool is_whole = cell == std::trunc(cell) && !(cell == 0 && std::signbit(cell));
          traits[j] |=
              kHasValue | (is_whole ? 0 : kHasFraction) | (std::abs(cell) >= 0x1p53 ? kIsHuge : 0);
        }
      }
    }
  });
  comm.or_words(traits);
  for (std::size_t j = 0; j < numbers.size(); ++j) {
    // Stored integers that doubles would change go as text.
    if ((traits[j] & kIsHuge) != 0 && sheet.columns()[numbers[j]].whole) continue;
    types[numbers[j]] = traits[j] == kHasValue ? parquet::Type::INT64 : parquet::Type::DOUBLE;
  }
  return types;
}

void check_is_utf8(const Sheet& sheet, const std::string& text) {
  if (arrow::util::ValidateUTF8(text)) return;
  throw InputError(fmt::format(
      "{} holds {}, but Parquet's text must be UTF-8; save it as that, or write to a CSV file",
      sheet.label(), cite(text)));
}

class Exporter {
 public:
  Exporter(const Sheet& sheet, std::span<const PhysicalType> types) : sheet_(sheet) {
    parquet::schema::NodeVector fields;
    std::set<std::string> names;
    for (std::uint32_t j = 0; j < types.size(); ++j) {
      if (types[j] == parquet::Type::UNDEFINED) continue;
      const bool is_text = types[j] == parquet::Type::BYTE_ARRAY;
      Columns& alike = is_text ? texts_ : numbers_;
      places_.push_back(alike.size());
      alike.push_back(j);
      std::string name = sheet.name_of(j);
      check_is_utf8(sheet, name);
      while (!names.insert(name).second) name += "_";
      fields.push_back(parquet::schema::PrimitiveNode::Make(
          name, parquet::Repetition::OPTIONAL,
          is_text ? parquet::LogicalType::String() : parquet::LogicalType::None(), types[j]));
    }
    schema_.Init(parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields));
  }

  [[nodiscard]] const parquet::SchemaDescriptor& schema() const { return schema_; }

  [[nodiscard]] std::uint64_t group_rows() const {
    const std::uint64_t rows = fit_count(kGroupBytes, places_.size() * sizeof(double));
    Range all{0, sheet_.rows()};
    if (texts_.empty() || all.empty()) return rows;
    return std::min(rows, sheet_.take_text_rows(all, texts_.size()).size());
  }

  [[nodiscard]] RowGroup encode(Range rows) const {
    Table numbers(rows.size(), numbers_.size());
    if (!numbers_.empty()) sheet_.read(rows.begin, numbers_, numbers.span());
    const auto texts = texts_.empty() ? std::vector<std::string>()
                                      : sheet_.read_text(rows, texts_, Wording::as_is);

    RowGroup group{rows.size(), decltype(RowGroup::chunks)(places_.size())};
    parallel_for(places_.size(), 4 * rows.size(), [&](std::size_t leaf) {
      const parquet::ColumnDescriptor& column = *schema_.Column(static_cast<int>(leaf));
      parquet::WriterProperties::Builder settings;
      settings.compression(parquet::Compression::SNAPPY);
      if (column.physical_type() == parquet::Type::DOUBLE) settings.disable_dictionary();
      ChunkEncoder encoder(column, settings);
      if (column.physical_type() == parquet::Type::BYTE_ARRAY) {
        put_texts(texts, places_[leaf], encoder);
      } else if (column.physical_type() == parquet::Type::INT64) {
        put_numbers<parquet::Int64Type>(numbers.view(), places_[leaf], encoder);
      } else {
        put_numbers<parquet::DoubleType>(numbers.view(), places_[leaf], encoder);
      }
      group.chunks[leaf] = encoder.finish();
    });
    return group;
  }

 private:
  template <class Type>
  static void put_numbers(TableView numbers, std::size_t place, ChunkEncoder& encoder) {
    for (Range rest{0, numbers.rows}; !rest.empty();) {
      const Range rows = rest.take(kBatchCells);
      CellBatch<Type> batch;
      for (std::size_t i = rows.begin; i < rows.end; ++i) {
        const double number = numbers[i][place];
        const auto cell = static_cast<typename Type::c_type>(is_gap(number) ? 0 : number);
        batch.add(is_gap(number) ? nullptr : &cell);
      }
      encoder.write(batch);
    }
  }

  void put_texts(std::span<const std::string> texts, std::size_t place,
                 ChunkEncoder& encoder) const {
    for (std::size_t at = place; at < texts.size();) {
      CellBatch<parquet::ByteArrayType> batch;
      for (; at < texts.size() && batch.size < kBatchCells; at += texts_.size()) {
        check_is_utf8(sheet_, texts[at]);
        const parquet::ByteArray cell{std::string_view(texts[at])};
        batch.add(texts[at].empty() ? nullptr : &cell);
      }
      encoder.write(batch);
    }
  }

  const Sheet& sheet_;
  Columns numbers_;
  Columns texts_;
  std::vector<std::size_t> places_;  ///< Of each written column, in one of those two.
  parquet::SchemaDescriptor schema_;
};

}  // namespace

void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target,
                  const Tick& tick) {
  arrow::util::InitializeUTF8();
  const std::vector<PhysicalType> types = choose_types(comm, sheet, tick);
  std::optional<Exporter> exporter;
  together(comm, [&] { exporter.emplace(sheet, types); });
  const std::uint64_t rows = exporter.value().group_rows();
  Appender file(comm, target);
  write_row_groups(file, {exporter->schema()}, divide_up(sheet.rows(), rows), [&](std::size_t i) {
    tick();
    return exporter->encode(Range{i * rows, sheet.rows()}.take(rows));
  });
  file.sync();
}

}  // namespace kinfill::io::pq
