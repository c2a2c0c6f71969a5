#include "io/open.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <system_error>
#include <tuple>

#include "io/csv/csv_sheet.hpp"
#include "io/hdf5/read/hdf5_sheet.hpp"
#include "io/parquet_plugin.hpp"
#include "io/partitions.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view advice;
};

constexpr std::string_view kParquetStart = "PAR1\x15";
constexpr auto kForeign = std::to_array<Signature>({
    {"\xEF\xBB\xBF\0"sv, "UTF-32 text; save it as UTF-8"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
    {"CDF\1", "netCDF-3; convert it with nccopy -k nc4"},
    {"CDF\2", "netCDF-3; convert it with nccopy -k nc4"},
    {"MATLAB 5.0", "an old kind of MATLAB file; save it with -v7.3"},
    {"\x89HDF", "compressed HDF5; unpack it"},
    {kParquetStart, "compressed Parquet; unpack it"},
    {"\0KFMODEL"sv, "a model, not a table; give it to 'kinfill impute' as the model"},
    {"\x93NUMPY", "a NumPy array; save it as CSV or HDF5"},
});

/// Nothing if the file is empty.
std::optional<Container> container_of_file(const Path& file, const std::string& label) {
  try {
    const auto status = std::filesystem::status(file);
    if (exists(status) && !is_regular_file(status)) {
      throw InputError(
          fmt::format("{} is not a regular file; name a CSV, Parquet or HDF5 file", label));
    }
    const File readable(file, File::Mode::read);
    std::string start(std::min(kParquetStart.size(), readable.size()), '\0');
    readable.read(0, std::as_writable_bytes(std::span(start)));
    if (start == kParquetStart) return Container::parquet;
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot open {}: {}", label, error.code().message()));
  }
  if (H5Fis_hdf5(file.c_str()) > 0) return Container::hdf5;

  csv::TextFile text(file, label);
  const std::string_view head = text.read({0, 4096});
  if (head.empty()) return {};
  for (const auto& [start, advice] : kForeign) {
    if (head.starts_with(start)) throw InputError(fmt::format("{} is {}", label, advice));
  }
  const auto controls = std::ranges::count_if(head, [](unsigned char c) { return c < '\t'; });
  if (static_cast<std::size_t>(controls) > 1 + head.size() / 64)
    throw InputError(fmt::format("{} is neither HDF5, Parquet nor text", label));
  return Container::text;
}

}  // namespace

Container container_of(const TableFiles& files) {
  std::optional<Container> common;
  for (std::size_t file = 0, first = 0; file < files.paths.size(); ++file) {
    const std::optional<Container> own = container_of_file(files.paths[file], files.label_of(file));
    if (own == Container::hdf5 && files.folder) {
      throw InputError(
          fmt::format("{} is HDF5, but a folder must hold text or Parquet; name one file",
                      files.label_of(file)));
    }
    if (!common) std::tie(common, first) = std::pair(own, file);
    if (!own || own == common) continue;
    throw InputError(fmt::format(
        "{} is not in the same format as {}; move one of them, or start its name with _ or .",
        files.label_of(file), files.label_of(first)));
  }
  if (!common) throw InputError(fmt::format("{} is empty", files.label));
  return *common;
}

std::unique_ptr<Sheet> open_sheet(const TableName& name, const Flags& flags,
                                  const csv::DialectOptions& given) {
  const TableFiles files(name.file, name.label());
  const Container container = container_of(files);
  if (container == Container::hdf5)
    return std::make_unique<Hdf5Sheet>(name.file, name.dataset, flags);
  const bool is_text = container == Container::text;
  if (!name.dataset.empty()) {
    throw InputError(fmt::format("{} is a {} file, and has no datasets; leave out {}", files.label,
                                 is_text ? "text" : "Parquet", flags.dataset));
  }
  return with_partitions(is_text ? std::make_unique<CsvSheet>(files, given, flags)
                                 : parquet_plugin().open(files, flags),
                         files);
}

}  // namespace kinfill::io
