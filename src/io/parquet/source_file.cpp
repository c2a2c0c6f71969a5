#include "io/parquet/source_file.hpp"

#include <arrow/io/file.h>
#include <arrow/util/key_value_metadata.h>
#include <fmt/format.h>
#include <parquet/exception.h>

#include <nlohmann/json.hpp>

#include "kinfill/error.hpp"

namespace kinfill::io::pq {

parquet::ReaderProperties reader_properties() {
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.enable_buffered_stream();
  properties.set_page_checksum_verification(true);
  return properties;
}

SourceFile::SourceFile(Path file, std::string file_label)
    : path(std::move(file)), label(std::move(file_label)) {
  guard([&] {
    metadata = open().reader->metadata();
    if (metadata->is_encryption_algorithm_set())
      throw InputError(fmt::format("{} is encrypted; save it without that", label));
    const parquet::SchemaDescriptor& schema = *metadata->schema();
    for (int j = 0; j < schema.group_node()->field_count(); ++j) {
      const parquet::schema::Node& field = *schema.group_node()->field(j);
      fields.push_back({field.name(), ColumnType(field), schema.ColumnIndex(field)});
    }
    std::int64_t rest = metadata->num_rows();
    for (int i = 0; i < metadata->num_row_groups() && rest >= 0; ++i) {
      const auto group = metadata->RowGroup(i);
      const bool is_sound = group->num_rows() >= 0 && group->num_columns() == schema.num_columns();
      rest = is_sound ? rest - group->num_rows() : -1;
    }
    if (rest != 0) throw parquet::ParquetException("its row groups do not add up to its table");
  });
}

SourceFile::Open SourceFile::open() const {
  Open opened;
  PARQUET_ASSIGN_OR_THROW(opened.bytes,
                          arrow::io::ReadableFile::Open(path, arrow::system_memory_pool()));
  opened.reader = parquet::ParquetFileReader::Open(opened.bytes, reader_properties(), metadata);
  return opened;
}

void SourceFile::guard(const std::function<void()>& work) const {
  try {
    work();
  } catch (const parquet::ParquetException& error) {
    const std::string_view why = error.what();
    throw InputError(
        fmt::format("{} is damaged or unfinished: {}", label, why.substr(0, why.find('\n'))));
  }
}

std::vector<std::string> SourceFile::index_columns() const {
  const auto& notes = metadata->key_value_metadata();
  auto pandas =
      nlohmann::json::parse(notes ? notes->Get("pandas").ValueOr("") : "", nullptr, false);
  std::vector<std::string> names;
  if (!pandas.is_object()) return names;
  for (const auto& index : pandas["index_columns"]) {
    if (index.is_string()) names.push_back(index);  // A range of numbers is described, not stored.
  }
  return names;
}

}  // namespace kinfill::io::pq
