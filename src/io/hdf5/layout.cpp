#include "io/hdf5/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "core/select.hpp"
#include "io/hdf5/attribute.hpp"
#include "io/hdf5/find_table.hpp"
#include "io/hdf5/netcdf.hpp"
#include "io/hdf5/pickle.hpp"
#include "kinfill/options.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;
using Names = std::vector<std::string>;

constexpr double kNotATime = -0x1p63;  // As pandas stores it.

bool is_time(std::string_view dtype) {
  return dtype.starts_with("datetime") || dtype.starts_with("timedelta");
}

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

Id open_object(hid_t file, const std::string& path) {
  return Id(H5Oopen(file, path.empty() ? "/" : path.c_str(), H5P_DEFAULT));
}

class Surveyor {
 public:
  explicit Surveyor(hid_t file) : file_(file) {}

  Layout run(const std::string& path) && {
    Id object = open_object(file_, path);
    if (H5Iget_type(object) != H5I_DATASET) {
      text_attribute(object, "pandas_type") == "frame" ? add_blocks(path) : add_group(object, path);
    } else if (H5Tget_class(Id(H5Dget_type(object))) == H5T_COMPOUND) {
      object.close();  // While it is open, it cannot be opened with other settings.
      add_records(path);
    } else {
      const bool from_matlab = H5Aexists(object, "MATLAB_class") > 0;
      if (from_matlab)
        layout_.remarks.emplace_back("A MATLAB matrix, with its rows as MATLAB shows them");
      if (path == "/matrix" && h5::exists(file_, "row_attrs")) {
        layout_.remarks.emplace_back(
            "A loom matrix has a row for each gene; with --transpose, cells lend to cells");
      }
      Names names = matrix_names(object, path);
      object.close();
      add_matrix(add_part(path, from_matlab), std::move(names));
    }
    check_all_written();
    return std::move(layout_);
  }

 private:
  Layout::Part& add_part(const std::string& path, bool turned) {
    Layout::Part& part =
        layout_.parts.emplace_back(Layout::Part{{file_, path, turned, layout_.files}});
    layout_.rows = part.dataset.rows();
    return part;
  }

  /// Along an unlimited dimension, netCDF shows gaps where a variable is shorter than its fellows.
  /// Those cells are not in the file, so they have no place for a fill.
  void check_all_written() const {
    if (layout_.parts.empty()) return;
    const std::string& first = layout_.parts.front().dataset.path();
    const std::uint64_t axis = axis_of(file_, first);
    if (axis == 0) return;
    const Dataset& shortest = std::ranges::min_element(layout_.parts, {}, [](const auto& part) {
                                return part.dataset.rows();
                              })->dataset;
    for (const std::string& name : h5::members_of(open_object(file_, parent_of(first)))) {
      const std::string path = parent_of(first) + "/" + name;
      if (!h5::exists(file_, path) || axis_of(file_, path) != axis) continue;
      const hsize_t records = h5::extent_of(open_object(file_, path)).front();
      if (records <= shortest.rows()) continue;
      throw h5::Error(
          fmt::format("only {} of the {} records of {} were ever written; store the rest as gaps "
                      "by copying the file with nccopy",
                      shortest.rows(), records, shortest.path()));
    }
  }

  Codec& add_codec(const Dataset& dataset) {
    Codec& codec = layout_.codecs.emplace_back(dataset.type());
    follow_netcdf_attributes(file_, dataset.id(), codec);
    if (codec.is_packed() && layout_.remarks.empty())
      layout_.remarks.emplace_back("Packed numbers are unpacked, and stay packed in HDF5");
    return codec;
  }

  /// The cells of a list, or of one member of its records, as text. Empty if there is no such list.
  Names read_names(std::string path, const char* member = nullptr) const {
    if (h5::exists(file_, path + "/values"))
      path += "/values";  // AnnData's strings that may be null.
    if (!h5::exists(file_, path) || H5Iget_type(open_object(file_, path)) != H5I_DATASET) return {};
    std::vector<Path> unused;
    const Dataset list(file_, path, false, unused);
    const int index = member == nullptr ? -1 : H5Tget_member_index(list.type(), member);
    if (list.is_matrix() || list.rows() > kMaxColumns) return {};
    const Codec codec(index < 0 ? Id(H5Tcopy(list.type()))
                                : Id(H5Tget_member_type(list.type(), index)));
    const std::size_t offset = index < 0 ? 0 : H5Tget_member_offset(list.type(), index);
    Elements elements(list, {0, list.rows()});
    Names names;
    for (std::size_t i = 0; i < list.rows(); ++i)
      names.push_back(codec.load_text(elements.at(i) + offset));
    return names;
  }

  /// One axis of a frame in pandas's fixed format. The levels of a MultiIndex are joined with dots.
  Names read_axis(const std::string& path) const {
    Names names = read_names(path);
    for (int level = 0; h5::exists(file_, fmt::format("{}_label{}", path, level)); ++level) {
      const Names values = read_names(fmt::format("{}_level{}", path, level));
      const Names codes = read_names(fmt::format("{}_label{}", path, level));
      names.resize(codes.size());
      for (std::size_t j = 0; j < codes.size(); ++j) {
        const auto code = std::strtoull(codes[j].c_str(), nullptr, 10);
        names[j] += (level == 0 ? "" : ".") + (code < values.size() ? values[code] : "");
      }
    }
    return names;
  }

  Names matrix_names(hid_t dataset, const std::string& path) const {
    for (const char* attribute : {"columns", "column_names", "colnames"}) {
      if (Names names = texts_attribute(dataset, attribute); !names.empty()) return names;
    }
    if (h5::exists(file_, "col_attrs/CellID")) return read_names("/col_attrs/CellID");
    const std::string variables = path == "/raw/X" ? "/raw/var" : "/var";
    if (!(path.ends_with("/X") || path.starts_with("/layers/")) || !h5::exists(file_, variables))
      return {};
    return read_names(variables + "/" + text_attribute(open_object(file_, variables), "_index"));
  }

  Codec& add_matrix(Layout::Part& part, Names names) {
    const Dataset& dataset = part.dataset;
    if (dataset.columns() > kMaxColumns) {
      throw h5::Error(fmt::format("it has {} columns, and the limit is {}; is it transposed?",
                                  dataset.columns(), kMaxColumns));
    }
    Codec& codec = add_codec(dataset);
    part.may_widen = H5Tget_class(dataset.type()) == H5T_INTEGER;
    if (is_time(text_attribute(dataset.id(), "value_type"))) make_opaque(codec, kNotATime);
    if (text_attribute(dataset.id(), "MATLAB_class") == "char") codec.number.reset();
    if (names.size() != dataset.columns()) names = Names(dataset.columns());
    for (std::uint32_t j = 0; j < names.size(); ++j) {
      layout_.add({std::move(names[j]), codec.kind()}, {&part, &codec, j});
    }
    return codec;
  }

  static void make_opaque(Codec& codec, double gap) {
    codec.is_opaque = true;
    codec.gap_values = {gap};
    codec.exact_gap_values.clear();
  }

  /// A table of compound records. In one of pandas's, a member may be a block of columns.
  void add_records(const std::string& path) {
    const Layout::Part& part = add_part(path, false);
    const hid_t table = part.dataset.id();
    const hid_t type = part.dataset.type();
    const Id group = open_object(file_, parent_of(path));
    const bool from_pandas = H5Aexists(group, "pandas_type") > 0;
    const Names levels = unpickle_names(text_attribute(group, "levels"));
    for (unsigned i = 0; i < static_cast<unsigned>(check(H5Tget_nmembers(type))); ++i) {
      const std::string member = h5::member_name(type, i);
      const Id whole(H5Tget_member_type(type, i));
      const bool is_array = H5Tget_class(whole) == H5T_ARRAY;
      const Id item(is_array ? H5Tget_super(whole) : H5Tcopy(whole));
      Codec& codec = layout_.codecs.emplace_back(item);
      const auto about = [&](const char* aspect) {
        return text_attribute(table, (member + aspect).c_str());
      };
      if (from_pandas) codec.gap_text = text_attribute(group, "nan_rep");
      if (is_time(about("_dtype")) || is_time(about("_kind"))) make_opaque(codec, kNotATime);
      if (about("_meta") == "category") {
        codec.names =
            read_names(fmt::format("{}/meta/{}/meta/table", parent_of(path), member), "values");
      }
      const std::size_t count = H5Tget_size(whole) / H5Tget_size(item);
      const Names names = unpickle_names(about("_kind"));
      for (std::size_t j = 0; j < count; ++j) {
        Column column{names.size() == count ? names[j]
                      : is_array            ? fmt::format("{}.{}", member, j)
                                            : member,
                      codec.kind()};
        if (from_pandas && (member == "index" || std::ranges::count(levels, member) > 0))
          column.kind = Kind::label;
        const auto offset = H5Tget_member_offset(type, i) + j * H5Tget_size(item);
        layout_.add(std::move(column), {&part, &codec, 0, static_cast<std::uint32_t>(offset)});
      }
    }
    // The frame's own order is a list within a list: [(1, [...])].
    const std::string axes = text_attribute(group, "non_index_axes");
    if (const std::size_t inner = axes.find("(lp1\n");
        inner != std::string::npos && axes.rfind("tp") > inner) {
      Names order =
          unpickle_names("(lp0\n" + axes.substr(inner + 5, axes.rfind("tp") - inner - 5) + ".");
      order.insert(order.begin(), "index");
      layout_.order_by(order);
    }
  }

  /// pandas's fixed format: a matrix for each type of column.
  void add_blocks(const std::string& path) {
    for (int block = 0; h5::exists(file_, fmt::format("{}/block{}_values", path, block)); ++block) {
      const std::string values = fmt::format("{}/block{}_values", path, block);
      const Names names = read_axis(fmt::format("{}/block{}_items", path, block));
      const Id object = open_object(file_, values);
      if (H5Iget_type(object) == H5I_DATASET && h5::extent_of(object).size() == 2) {
        add_matrix(add_part(values, numbers_attribute(object, "transposed") == std::vector{0.0}),
                   names);
      } else {
        for (const std::string& name : names) layout_.add({name, Kind::other}, {});
      }
    }
    layout_.order_by(read_axis(path + "/axis0"));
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
    const auto beside = [&](const char* name) {
      return found.in_own_group && h5::exists(file_, folder + name);
    };
    if (beside("/mask")) {
      check_rows(part.mask.emplace(file_, folder + "/mask", false, layout_.files), found.rows);
      part.may_widen = false;
    }
    if (beside("/categories")) codec.names = read_names(folder + "/categories");
    if (beside("/indices")) {
      part.characters.emplace(file_, folder + "/data", false, layout_.files);
      codec.is_opaque = true;
    } else if (beside("/null_bitmap")) {
      codec.number.reset();
    }
    if (is_time(text_attribute(part.dataset.id(), "dtype"))) make_opaque(codec, kNotATime);
    column.kind = is_label ? Kind::label : codec.kind();
  }

  /// A dataset for each column.
  void add_group(hid_t group, const std::string& path) {
    const std::vector<ColumnDataset> found = column_datasets(file_, path);
    const std::vector<bool> members = table_members(found);
    const std::string index =
        H5Aexists(group, "pandas_type") > 0 ? "index" : text_attribute(group, "_index");
    std::uint64_t rows = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const ColumnDataset& each = found[i];
      rows = members[i] ? each.rows : rows;
      if (!members[i]) {
        layout_.add({each.name, Kind::other}, {});
      } else {
        add_column(each, each.name == index || text_attribute(open_object(file_, each.values),
                                                              "CLASS") == "DIMENSION_SCALE");
      }
    }
    layout_.rows = rows;

    Names order = texts_attribute(group, "column-order");
    order.insert(order.begin(), index);
    std::istringstream listed(text_attribute(group, "column_order"));
    for (std::string name; std::getline(listed, name, ',');) order.push_back(name);
    layout_.order_by(order);
  }

  hid_t file_;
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

Layout lay_out(hid_t file, const std::string& path) {
  return Surveyor(file).run(path == "/" ? "" : path);
}

}  // namespace kinfill::io
