#include "io/open.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "io/csv/csv_sheet.hpp"
#include "io/hdf5/read/hdf5_sheet.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view advice;
};

constexpr std::string_view kUtf16 = "UTF-16 or UTF-32 text; save it as UTF-8";
constexpr auto kForeign = std::to_array<Signature>({
    {"\xFF\xFE", kUtf16},
    {"\xFE\xFF", kUtf16},
    {"PK\3\4", "a zip archive or a workbook; unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook; save the sheet as CSV"},
    {"CDF\1", "netCDF-3; convert it with nccopy -k nc4"},
    {"CDF\2", "netCDF-3; convert it with nccopy -k nc4"},
    {"MATLAB 5.0", "an old kind of MATLAB file; save it with -v7.3"},
    {"\x89HDF", "gzipped HDF5; unpack it"},
    {"PAR1\x15", "Parquet; save it as CSV or HDF5"},
    {"\0KFMODEL"sv, "a model, not a table; give it to 'kinfill impute' as the model"},
    {"\x93NUMPY", "a NumPy array; save it as CSV or HDF5"},
});

void check_is_text(const Path& file) {
  csv::TextFile text(file);
  const std::string_view head = text.read({0, 4096});
  if (head.empty()) throw InputError(fmt::format("{} is empty", file.string()));
  for (const auto& [start, advice] : kForeign) {
    if (head.starts_with(start)) throw InputError(fmt::format("{} is {}", file.string(), advice));
  }
  const auto controls = std::ranges::count_if(head, [](unsigned char c) { return c < '\t'; });
  if (static_cast<std::size_t>(controls) > 1 + head.size() / 64) {
    throw InputError(
        fmt::format("{} is neither HDF5 nor UTF-8 text, plain or gzipped", file.string()));
  }
}

}  // namespace

bool is_hdf5(const Path& file) {
  if (file == "-") throw InputError("cannot read standard input; name a file, such as ./-");
  try {
    const auto status = std::filesystem::status(file);
    if (exists(status) && !is_regular_file(status)) {
      throw InputError(
          fmt::format("{} is not a regular file; name a CSV or HDF5 file", file.string()));
    }
    const File readable(file, File::Mode::read);
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("cannot open {}: {}", file.string(), error.code().message()));
  }
  if (H5Fis_hdf5(file.c_str()) > 0) return true;
  check_is_text(file);
  return false;
}

std::unique_ptr<Sheet> open_sheet(const TableName& name, const Flags& flags,
                                  const csv::DialectOptions& given) {
  if (is_hdf5(name.file)) return std::make_unique<Hdf5Sheet>(name.file, name.dataset, flags);
  if (!name.dataset.empty()) {
    throw InputError(fmt::format("{} is a text file, and has no datasets; leave out {}",
                                 name.file.string(), flags.dataset));
  }
  return std::make_unique<CsvSheet>(name.file, given, flags);
}

}  // namespace kinfill::io
