#pragma once

#include <parquet/column_reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

/// Parquet files, through Apache Arrow's library. A file is cut into *row groups*, which each have
/// a *chunk* of *pages* for every column.
namespace kinfill::io::pq {

inline constexpr std::size_t kBatchCells = 1024;

/// Calls `work` with an instance of Arrow's tag for a physical type.
template <class Work>
void with_type(parquet::Type::type type, const Work& work) {
  switch (type) {
    case parquet::Type::BOOLEAN:
      return work(parquet::BooleanType());
    case parquet::Type::INT32:
      return work(parquet::Int32Type());
    case parquet::Type::INT64:
      return work(parquet::Int64Type());
    case parquet::Type::INT96:
      return work(parquet::Int96Type());
    case parquet::Type::FLOAT:
      return work(parquet::FloatType());
    case parquet::Type::DOUBLE:
      return work(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY:
      return work(parquet::ByteArrayType());
    default:
      return work(parquet::FLBAType());
  }
}

/// Some consecutive cells of a flat column, as Arrow reads and writes them.
template <class Type>
struct CellBatch {
  using Cell = typename Type::c_type;

  /// A null pointer is a null.
  void add(const Cell* cell) {
    is_present[size++] = cell != nullptr ? 1 : 0;
    if (cell != nullptr) values[present++] = *cell;
  }
  /// Calls `visit(i, cell)` for each, with a null pointer for a null.
  template <class Visit>
  void for_each(const Visit& visit) const {
    if (present == size) {
      for (std::size_t i = 0; i < size; ++i) visit(i, &values[i]);
      return;
    }
    const Cell* value = values.data();
    for (std::size_t i = 0; i < size; ++i) visit(i, is_present[i] == 1 ? value++ : nullptr);
  }

  std::size_t size = 0;
  std::size_t present = 0;
  std::array<std::int16_t, kBatchCells> is_present;  ///< Unset for a column that can have no null.
  std::array<Cell, kBatchCells> values;              ///< Of those that are.
};

/// Calls `visit(first, batch)` until it has had the next `count` cells of a flat column. Bytes that
/// a cell points to last only until it returns.
template <class Type, class Visit>
void read_batches(parquet::ColumnReader& column, std::size_t count, const Visit& visit) {
  auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(column);
  CellBatch<Type> batch;
  for (std::size_t done = 0; done < count; done += batch.size) {
    std::int64_t present = 0;
    const std::int64_t size =
        reader.ReadBatch(static_cast<std::int64_t>(std::min(kBatchCells, count - done)),
                         batch.is_present.data(), nullptr, batch.values.data(), &present);
    if (size <= 0) throw parquet::ParquetException("a column has too few rows");
    batch.size = static_cast<std::size_t>(size);
    batch.present = static_cast<std::size_t>(present);
    visit(done, std::as_const(batch));
  }
}

}  // namespace kinfill::io::pq
