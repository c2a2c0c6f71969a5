#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/appender.hpp"
#include "io/parquet/chunk.hpp"

namespace kinfill::io::pq {

struct RowGroup {
  std::uint64_t rows = 0;
  std::vector<std::optional<Chunk>> chunks;  ///< One for each leaf of the schema.
  std::vector<parquet::SortingColumn> sorted_by{};
};

/// What a footer has besides its row groups.
struct FileHeading {
  const parquet::SchemaDescriptor& schema;
  std::shared_ptr<const arrow::KeyValueMetadata> notes{};
  std::string creator = CREATED_BY_VERSION;
  parquet::ParquetVersion::type version = parquet::ParquetVersion::PARQUET_2_LATEST;
};

/// Collective on the ranks of `file`. Writes `count` row groups, which the ranks take turns to
/// `make`.
void write_row_groups(Appender& file, const FileHeading& heading, std::size_t count,
                      const std::function<RowGroup(std::size_t)>& make);

}  // namespace kinfill::io::pq
