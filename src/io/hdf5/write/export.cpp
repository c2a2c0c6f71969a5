#include "io/hdf5/write/export.hpp"

#include <algorithm>

#include "core/collectives.hpp"
#include "io/hdf5/wrapper/attribute.hpp"
#include "io/hdf5/write/plain_dataset.hpp"
#include "io/shared_file.hpp"

namespace kinfill::io::h5 {
namespace {

Id text_type() {
  Id type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, H5T_VARIABLE));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void write_texts(hid_t file, const Sheet& sheet, ColumnNumbers columns, const Tick& tick) {
  if (columns.empty()) return;
  const Id timeless(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(timeless, false));
  const Id group(H5Gcreate2(file, "text", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  const Id type = text_type();
  const auto list_of = [](hsize_t count) { return Id(H5Screate_simple(1, &count, nullptr)); };
  const Id space = list_of(sheet.rows());
  std::vector<Id> datasets;
  for (const std::uint32_t column : columns) {
    std::string name = sheet.name_of(column);
    std::ranges::replace(name, '/', '_');
    while (name == "." || exists(group, name)) name += "_";
    datasets.emplace_back(
        H5Dcreate2(group, name.c_str(), type, space, H5P_DEFAULT, timeless, H5P_DEFAULT));
  }
  for (Range rest{0, sheet.rows()}; !rest.empty();) {
    tick();
    const Range rows = sheet.take_text_rows(rest, columns.size());
    const std::vector<std::string> texts = sheet.read_text(rows, columns, Wording::as_is);
    const hsize_t start = rows.begin;
    const hsize_t count = rows.size();
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, nullptr, &count, nullptr));
    std::vector<const char*> cells(count);
    for (std::size_t j = 0; j < columns.size(); ++j) {
      for (std::size_t i = 0; i < count; ++i) cells[i] = texts[i * columns.size() + j].c_str();
      check(H5Dwrite(datasets[j], type, list_of(count), space, H5P_DEFAULT, cells.data()));
    }
  }
  for (Id& dataset : datasets) dataset.close();
}

}  // namespace

void export_sheet(const Collectives& comm, const Sheet& sheet, const Path& target, bool flags,
                  const Tick& tick) {
  std::vector<std::uint32_t> numbers;
  std::vector<std::uint32_t> texts;
  std::vector<const char*> names;
  for (std::uint32_t j = 0; j < sheet.columns().size(); ++j) {
    const Column& column = sheet.columns()[j];
    if (column.kind != Kind::other) (column.kind == Kind::number ? numbers : texts).push_back(j);
    if (column.kind == Kind::number) names.push_back(column.name.c_str());
  }

  const std::uint64_t offset =
      on_root(comm, [&] {
        Id file(H5Fcreate(target.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        Id matrix = create_plain(file, "/X", flags ? H5T_NATIVE_UINT8 : H5T_NATIVE_DOUBLE,
                                 {sheet.rows(), numbers.size()});
        if (sheet.has_names() && !names.empty())
          put_attribute(matrix, "columns", text_type(), names.data(), names.size());
        write_texts(file, sheet, texts, tick);
        return std::vector{finish_plain(file, matrix)};
      }).front();

  together(comm, [&] {
    SharedFile file(target, comm.size());
    const std::uint64_t at_once = fit_count(16 * kMiB, numbers.size() * sizeof(double));
    Table buffer(std::min(at_once, sheet.rows()), numbers.size());
    for (Range rest = Range{0, sheet.rows()}.part(comm.rank(), comm.size()); !rest.empty();) {
      tick();
      const Range rows = rest.take(at_once);
      const TableSpan block = buffer.span().slice(0, rows.size());
      sheet.read(rows.begin, numbers, block);
      if (flags) {
        const std::vector<std::uint8_t> bytes(block.cells().begin(), block.cells().end());
        file.write(offset + rows.begin * block.columns, std::as_bytes(std::span(bytes)));
      } else {
        file.write(offset + rows.begin * block.columns * sizeof(double),
                   std::as_bytes(block.cells()));
      }
    }
    file.sync();
  });
}

}  // namespace kinfill::io::h5
