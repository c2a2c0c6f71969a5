#include "io/hdf5/conventions/netcdf.hpp"

#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include "io/hdf5/wrapper/attribute.hpp"
#include "io/hdf5/wrapper/retarget.hpp"

namespace kinfill::io::netcdf {

bool is_coordinate(hid_t dataset) { return text_attribute(dataset, "CLASS") == "DIMENSION_SCALE"; }

std::vector<std::string> auxiliary_coordinates(hid_t object) {
  std::istringstream list(text_attribute(object, "coordinates"));
  std::vector<std::string> names;
  for (std::string path; list >> path;) names.push_back(path.substr(path.rfind('/') + 1));
  return names;
}

bool is_time_or_place(hid_t dataset) {
  const std::string name = text_attribute(dataset, "standard_name");
  return strcasestr(text_attribute(dataset, "units").c_str(), " since ") != nullptr ||
         H5Aexists(dataset, "axis") > 0 || name == "time" || name == "latitude" ||
         name == "longitude";
}

bool is_flag(hid_t dataset) {
  return H5Aexists(dataset, "flag_values") > 0 || H5Aexists(dataset, "flag_masks") > 0;
}

bool is_bare_dimension(hid_t dataset) {
  return text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but");
}

std::string bounds_of(hid_t object) { return text_attribute(object, "bounds"); }

std::uint64_t axis_of(hid_t file, const std::string& path) {
  if (H5Aexists_by_name(file, path.c_str(), "_Netcdf4Coordinates", H5P_DEFAULT) <= 0 &&
      H5Aexists(file, "_NCProperties") <= 0)
    return 0;
  const h5::Id dataset = h5::open_object(file, path);
  if (is_coordinate(dataset)) return reference_to(file, path);
  if (H5Aexists(dataset, "DIMENSION_LIST") <= 0) return 0;
  Attribute list(dataset, "DIMENSION_LIST");
  if (list.count() == 0 || H5Tequal(list.type(), h5::Id(H5Tvlen_create(H5T_STD_REF_OBJ))) <= 0)
    return 0;
  hvl_t scales{};
  std::memcpy(&scales, list.read(), sizeof scales);
  return scales.len == 0 ? 0 : *static_cast<const hobj_ref_t*>(scales.p);
}

void check_all_written(hid_t file, const std::string& path, std::uint64_t rows) {
  const std::uint64_t axis = axis_of(file, path);
  if (axis == 0) return;
  const std::string group = h5::parent_of(path);
  for (const std::string& name : h5::members_of(h5::open_object(file, group))) {
    const std::string other = fmt::format("{}/{}", group, name);
    if (!h5::exists(file, other) || axis_of(file, other) != axis) continue;
    const hsize_t records = h5::extent_of(h5::open_object(file, other)).front();
    if (records <= rows) continue;
    throw h5::Error(fmt::format(
        "only {} of the {} records of {} were ever written; store the rest as gaps by copying the "
        "file with nccopy",
        rows, records, path));
  }
}

}  // namespace kinfill::io::netcdf
