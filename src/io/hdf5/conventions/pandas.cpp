#include "io/hdf5/conventions/pandas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "io/hdf5/conventions/pickle.hpp"
#include "io/hdf5/wrapper/attribute.hpp"

namespace kinfill::io::pandas {

bool owns(hid_t group) { return H5Aexists(group, "pandas_type") > 0; }

bool is_fixed_frame(hid_t group) { return text_attribute(group, "pandas_type") == "frame"; }

bool is_internal(const std::string& path) {
  return path.find("/_i_") != std::string::npos || path.ends_with("/meta/table");
}

void follow_dtype(const std::string& dtype, Codec& codec) {
  if (!dtype.starts_with("datetime") && !dtype.starts_with("timedelta")) return;
  constexpr double kNotATime = -0x1p63;
  codec.is_opaque = true;
  codec.gap_values = {kNotATime};
  codec.exact_gap_values.clear();
}

Names read_axis(hid_t file, const std::string& path) {
  Names names = read_names(file, path);
  for (int level = 0; h5::exists(file, fmt::format("{}_label{}", path, level)); ++level) {
    const Names values = read_names(file, fmt::format("{}_level{}", path, level));
    const Names codes = read_names(file, fmt::format("{}_label{}", path, level));
    names.resize(codes.size());
    for (std::size_t j = 0; j < codes.size(); ++j) {
      const auto code = std::strtoull(codes[j].c_str(), nullptr, 10);
      names[j] += (level == 0 ? "" : ".") + (code < values.size() ? values[code] : "");
    }
  }
  return names;
}

Member describe_member(hid_t file, hid_t table, const std::string& path, const std::string& member,
                       Codec& codec) {
  const std::string frame = h5::parent_of(path);
  const h5::Id group = h5::open_object(file, frame);
  const auto about = [&](const char* aspect) {
    return text_attribute(table, (member + aspect).c_str());
  };
  follow_dtype(about("_dtype"), codec);
  follow_dtype(about("_kind"), codec);
  if (about("_meta") == "category")
    codec.names = read_names(file, fmt::format("{}/meta/{}/meta/table", frame, member), "values");
  Member found{unpickle_names(about("_kind"))};
  if (!owns(group)) return found;
  codec.gap_text = text_attribute(group, "nan_rep");
  found.is_index = member == "index" ||
                   std::ranges::count(unpickle_names(text_attribute(group, "levels")), member) > 0;
  return found;
}

Names column_order(hid_t group) {
  // It is a list within a list: [(1, [...])].
  const std::string axes = text_attribute(group, "non_index_axes");
  const std::size_t inner = axes.find("(lp1\n");
  if (inner == std::string::npos || axes.rfind("tp") <= inner) return {};
  Names order =
      unpickle_names("(lp0\n" + axes.substr(inner + 5, axes.rfind("tp") - inner - 5) + ".");
  order.insert(order.begin(), "index");
  return order;
}

void mark_index_stale(hid_t file, const Path& table, const std::string& column) {
  const std::string index =
      (table.parent_path() / ("_i_" + table.filename().string()) / column).string();
  if (H5Oexists_by_name(file, index.c_str(), h5::within_file()) <= 0) return;
  const std::int32_t yes = 1;
  put_attribute(h5::open_object(file, index), "DIRTY", H5T_NATIVE_INT32, &yes, 1, false);
}

}  // namespace kinfill::io::pandas
