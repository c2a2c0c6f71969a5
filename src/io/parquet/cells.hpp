#pragma once

#include <parquet/column_reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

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

/// Calls `visit(i, cell)` for each of the next `count` cells of a flat column, with a null pointer
/// for a null. Bytes that a cell points to last until the next call of `end_batch`.
template <class Type, class Visit, class EndBatch>
void read_cells(parquet::ColumnReader& column, std::size_t count, const Visit& visit,
                const EndBatch& end_batch) {
  auto& reader = static_cast<parquet::TypedColumnReader<Type>&>(column);
  std::array<std::int16_t, kBatchCells> is_present;
  std::array<typename Type::c_type, kBatchCells> values;
  for (std::size_t done = 0; done < count; end_batch()) {
    std::int64_t present = 0;
    const std::int64_t size =
        reader.ReadBatch(static_cast<std::int64_t>(std::min(kBatchCells, count - done)),
                         is_present.data(), nullptr, values.data(), &present);
    if (size <= 0) throw parquet::ParquetException("a column has too few rows");
    const auto* value = values.data();
    for (std::int64_t i = 0; i < size; ++i)
      visit(done++, present == size || is_present[i] == 1 ? value++ : nullptr);
  }
}

}  // namespace kinfill::io::pq
