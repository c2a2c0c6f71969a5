#include "io/parquet/export.hpp"
#include "io/parquet/parquet_sheet.hpp"
#include "io/parquet_plugin.hpp"
#include "kinfill/export.hpp"

extern "C" KINFILL_EXPORT const kinfill::io::ParquetPlugin kinfill_parquet_plugin{
    [](const auto& files, const auto& flags) -> std::unique_ptr<kinfill::io::Sheet> {
      return std::make_unique<kinfill::io::pq::ParquetSheet>(files, flags);
    },
    kinfill::io::pq::export_sheet};
