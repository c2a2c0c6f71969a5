#include "io/hdf5/read/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/select.hpp"
#include "io/hdf5/conventions/anndata.hpp"
#include "io/hdf5/conventions/matlab.hpp"
#include "io/hdf5/conventions/netcdf.hpp"
#include "io/hdf5/conventions/netcdf_cells.hpp"
#include "io/hdf5/conventions/pandas.hpp"
#include "io/hdf5/conventions/vaex.hpp"
#include "io/hdf5/read/find_table.hpp"
#include "io/hdf5/wrapper/attribute.hpp"
#include "kinfill/options.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;
using h5::open_object;
using h5::parent_of;

class LayoutBuilder {
 public:
  LayoutBuilder(hid_t file, const Flags& flags) : file_(file), flags_(flags) {}

  Layout run(const std::string& path) && {
    Id object = open_object(file_, path);
    if (H5Iget_type(object) != H5I_DATASET) {
      pandas::is_fixed_frame(object) ? add_blocks(path) : add_group(object, path);
    } else if (H5Tget_class(Id(H5Dget_type(object))) == H5T_COMPOUND) {
      object.close();  // While it is open, it cannot be opened with other settings.
      add_records(path);
    } else {
      const bool from_matlab = matlab::owns(object);
      if (from_matlab)
        layout_.remarks.emplace_back("A MATLAB matrix, with its rows as MATLAB shows them");
      if (anndata::is_loom_matrix(file_, path)) {
        layout_.remarks.emplace_back(
            fmt::format("A loom matrix has a row for each gene; with {}, cells lend to cells",
                        flags_.transpose));
      }
      Names names = matrix_names(object, path);
      object.close();
      add_matrix(add_part(path, from_matlab), std::move(names));
    }
    if (!layout_.parts.empty()) {
      const auto rows = [](const Layout::Part& part) { return part.dataset.rows(); };
      const Dataset& shortest = std::ranges::min_element(layout_.parts, {}, rows)->dataset;
      netcdf::check_all_written(file_, shortest.path(), shortest.rows());
    }
    return std::move(layout_);
  }

 private:
  Layout::Part& add_part(const std::string& path, bool turned) {
    Layout::Part& part =
        layout_.parts.emplace_back(Layout::Part{{file_, path, turned, layout_.files}});
    layout_.rows = part.dataset.rows();
    return part;
  }

  Codec& add_codec(const Dataset& dataset) {
    Codec& codec = layout_.codecs.emplace_back(dataset.type());
    netcdf::follow_attributes(file_, dataset.id(), codec);
    if (codec.is_packed() && layout_.remarks.empty())
      layout_.remarks.emplace_back("Packed numbers are unpacked, and stay packed in HDF5");
    return codec;
  }

  Names matrix_names(hid_t dataset, const std::string& path) const {
    for (const char* attribute : {"columns", "column_names", "colnames"}) {
      if (Names names = texts_attribute(dataset, attribute); !names.empty()) return names;
    }
    return anndata::column_names(file_, path);
  }

  Codec& add_matrix(Layout::Part& part, Names names) {
    const Dataset& dataset = part.dataset;
    if (dataset.columns() > kMaxColumns) {
      throw h5::Error(fmt::format("it has {} columns, and the limit is {}; is it transposed?",
                                  dataset.columns(), kMaxColumns));
    }
    Codec& codec = add_codec(dataset);
    part.may_widen = H5Tget_class(dataset.type()) == H5T_INTEGER;
    pandas::follow_dtype(text_attribute(dataset.id(), "value_type"), codec);
    if (matlab::is_text(dataset.id())) codec.number.reset();
    if (names.size() != dataset.columns()) names = Names(dataset.columns());
    const bool is_flag = netcdf::is_flag(dataset.id());
    for (std::uint32_t j = 0; j < names.size(); ++j) {
      layout_.add({.name = std::move(names[j]), .kind = codec.kind(), .is_flag = is_flag},
                  {&part, &codec, j});
    }
    return codec;
  }

  /// A table of compound records. In one of pandas's, a member may be a block of columns.
  void add_records(const std::string& path) {
    const Layout::Part& part = add_part(path, false);
    const hid_t table = part.dataset.id();
    const hid_t type = part.dataset.type();
    for (unsigned i = 0; i < static_cast<unsigned>(check(H5Tget_nmembers(type))); ++i) {
      const std::string member = h5::member_name(type, i);
      const Id whole(H5Tget_member_type(type, i));
      const bool is_array = H5Tget_class(whole) == H5T_ARRAY;
      const Id item(is_array ? H5Tget_super(whole) : H5Tcopy(whole));
      Codec& codec = layout_.codecs.emplace_back(item);
      const auto [names, is_index] = pandas::describe_member(file_, table, path, member, codec);
      const std::size_t count = H5Tget_size(whole) / H5Tget_size(item);
      for (std::size_t j = 0; j < count; ++j) {
        Column column{names.size() == count ? names[j]
                      : is_array            ? fmt::format("{}.{}", member, j)
                                            : member,
                      codec.kind()};
        if (is_index) column.kind = Kind::label;
        const auto offset = H5Tget_member_offset(type, i) + j * H5Tget_size(item);
        layout_.add(std::move(column), {&part, &codec, 0, static_cast<std::uint32_t>(offset)});
      }
    }
    layout_.order_by(pandas::column_order(open_object(file_, parent_of(path))));
  }

  /// pandas's fixed format: a matrix for each type of column.
  void add_blocks(const std::string& path) {
    for (int block = 0; h5::exists(file_, fmt::format("{}/block{}_values", path, block)); ++block) {
      const std::string values = fmt::format("{}/block{}_values", path, block);
      const Names names = pandas::read_axis(file_, fmt::format("{}/block{}_items", path, block));
      const Id object = open_object(file_, values);
      if (H5Iget_type(object) == H5I_DATASET && h5::extent_of(object).size() == 2) {
        add_matrix(add_part(values, numbers_attribute(object, "transposed") == std::vector{0.0}),
                   names);
      } else {
        for (const std::string& name : names) layout_.add({name, Kind::other}, {});
      }
    }
    layout_.order_by(pandas::read_axis(file_, path + "/axis0"));
    for (const Layout::Part& part : layout_.parts) check_rows(part.dataset, layout_.rows);
  }

  static void check_rows(const Dataset& dataset, std::uint64_t rows) {
    if (dataset.rows() != rows)
      throw h5::Error(fmt::format("{} has {} rows, not {}", dataset.path(), dataset.rows(), rows));
  }

  void add_column(const ColumnDataset& found, bool is_label) {
    Layout::Part& part = add_part(found.values, found.turned);
    Codec& codec = add_matrix(part, {found.name});
    Column& column = layout_.columns.back();
    const std::string folder = parent_of(found.values);
    if (found.in_own_group) {
      if (h5::exists(file_, folder + "/mask")) {  // AnnData's and vaex's alike.
        check_rows(part.mask.emplace(file_, folder + "/mask", false, layout_.files), found.rows);
        part.may_widen = false;
      }
      if (auto names = anndata::categories_of(file_, folder)) codec.names = std::move(names);
      if (const auto characters = vaex::characters_of(file_, folder)) {
        part.characters.emplace(file_, *characters, false, layout_.files);
        codec.is_opaque = true;
      } else if (vaex::has_null_bitmap(file_, folder)) {
        codec.number.reset();
      }
    }
    pandas::follow_dtype(text_attribute(part.dataset.id(), "dtype"), codec);
    column.kind = is_label ? Kind::label : codec.kind();
    column.is_coordinate = netcdf::is_time_or_place(part.dataset.id());
  }

  /// A dataset for each column.
  void add_group(hid_t group, const std::string& path) {
    const std::vector<ColumnDataset> found = column_datasets(file_, path);
    const std::vector<bool> members = table_members(found);
    const std::string index = pandas::owns(group) ? "index" : anndata::index_of(group);
    std::uint64_t rows = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const ColumnDataset& each = found[i];
      rows = members[i] ? each.rows : rows;
      if (!members[i]) {
        layout_.add({each.name, Kind::other}, {});
      } else {
        add_column(each,
                   each.name == index || netcdf::is_coordinate(open_object(file_, each.values)));
      }
    }
    layout_.rows = rows;
    mark_coordinates(group, path);

    Names order = anndata::column_order(group);
    order.insert(order.begin(), index);
    std::ranges::copy(vaex::column_order(group), std::back_inserter(order));
    layout_.order_by(order);
  }

  /// Any variable of the group may name some, and so may the group itself.
  void mark_coordinates(hid_t group, const std::string& path) {
    std::set<std::string> names;
    const auto add_from = [&](hid_t object) {
      for (std::string& name : netcdf::auxiliary_coordinates(object)) names.insert(std::move(name));
    };
    add_from(group);
    for (const std::string& member : h5::members_of(group)) {
      const std::string other = fmt::format("{}/{}", path, member);
      if (h5::exists(file_, other)) add_from(open_object(file_, other));
    }
    for (Column& column : layout_.columns) column.is_coordinate |= names.contains(column.name);
  }

  hid_t file_;
  const Flags& flags_;
  Layout layout_;
};

}  // namespace

void Layout::add(Column column, const Field& field) {
  if (columns.size() == kMaxColumns)
    throw h5::Error(fmt::format("it has more than the limit of {} columns", kMaxColumns));
  column.whole = field.codec != nullptr && field.codec->is_plain_integer();
  columns.push_back(std::move(column));
  fields.push_back(field);
}

void Layout::order_by(const Names& names) {
  if (names.empty()) return;
  std::map<std::string_view, std::size_t> places;
  for (const std::string& name : names) places.emplace(name, places.size());
  const auto place = [&](std::uint32_t j) {
    const auto found = places.find(columns[j].name);
    return found == places.end() ? places.size() : found->second;
  };
  std::vector<std::uint32_t> order = numbers_below(columns.size());
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return place(a) < place(b); });
  const std::vector<Column> old_columns = std::exchange(columns, {});
  const std::vector<Field> old_fields = std::exchange(fields, {});
  for (const std::uint32_t j : order) add(old_columns[j], old_fields[j]);
}

Layout lay_out(hid_t file, const std::string& path, const Flags& flags) {
  return LayoutBuilder(file, flags).run(path == "/" ? "" : path);
}

}  // namespace kinfill::io
