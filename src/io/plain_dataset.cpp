#include "io/plain_dataset.hpp"

#include <deque>
#include <vector>

#include "io/attribute.hpp"
#include "io/retarget.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

Id create_plain(hid_t file, const std::string& path, hid_t type, const h5::Extent& extent) {
  const Id links(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(links, 1));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  check(H5Pset_obj_track_times(creation, false));  // A rerun gives the same file.
  check(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));  // Allows large attributes.
  return Id(
      H5Dcreate2(file, path.c_str(), type, h5::make_space(extent), links, creation, H5P_DEFAULT));
}

std::uint64_t finish(Id& file, Id& dataset) {
  const std::uint64_t offset = H5Dget_storage_size(dataset) > 0 ? H5Dget_offset(dataset) : 0;
  dataset.close();
  file.close();
  return offset;
}

/// A reference into another file would point at anything here, so it is left null.
void copy_attributes(hid_t from, hid_t to, bool same_addresses) {
  for (const std::string& name : Attribute::names(from)) {
    Attribute attribute(from, name);
    attribute.copy_to(to, same_addresses || !attribute.has_references());
  }
}

/// Copies in a group that an external link leads to, apart from its member `except`.
void bring_in_group(hid_t group, hid_t file, const std::string& path, const std::string& except) {
  const Id copy(H5Gcreate2(file, path.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  copy_attributes(group, copy, false);
  H5G_info_t info{};
  check(H5Gget_info(group, &info));
  for (hsize_t i = 0; i < info.nlinks; ++i) {
    const std::string name = h5::get_name([&](char* text, std::size_t size) {
      return H5Lget_name_by_idx(group, ".", H5_INDEX_NAME, H5_ITER_INC, i, text, size, H5P_DEFAULT);
    });
    if (name == except || H5Oexists_by_name(group, name.c_str(), H5P_DEFAULT) <= 0) continue;
    check(H5Ocopy(group, name.c_str(), copy, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
}

std::deque<std::string> components(const Path& path) {
  std::deque<std::string> names;
  for (const Path& name : path.relative_path()) {
    if (!name.empty() && name != ".") names.push_back(name.string());
  }
  return names;
}

/// Makes the way to `path` lie within `file`, a copy of `original`, and frees its last name.
/// Returns the path with its soft links resolved. No external link in `file` is ever followed.
std::string clear_way(hid_t original, hid_t file, const std::string& path) {
  std::string reached;
  bool outside = false;
  for (std::deque<std::string> rest = components(path); !rest.empty();) {
    const std::string next = reached + "/" + rest.front();
    rest.pop_front();
    if (!outside) {
      H5L_info_t link{};
      check(H5Lget_info(file, next.c_str(), &link, H5P_DEFAULT));
      if (link.type == H5L_TYPE_SOFT) {
        std::vector<char> target(link.u.val_size);
        check(H5Lget_val(file, next.c_str(), target.data(), target.size(), H5P_DEFAULT));
        const auto detour = components(target.data());
        rest.insert(rest.begin(), detour.begin(), detour.end());
        if (target.front() == '/') reached.clear();
        continue;
      }
      outside = link.type != H5L_TYPE_HARD;
      if (outside || rest.empty()) check(H5Ldelete(file, next.c_str(), H5P_DEFAULT));
    }
    if (outside && !rest.empty()) {
      bring_in_group(Id(H5Gopen2(original, next.c_str(), H5P_DEFAULT)), file, next, rest.front());
    }
    reached = next;
  }
  return reached;
}

}  // namespace

std::uint64_t create_plain_file(const Path& file, const std::string& dataset,
                                const h5::Extent& extent, CellType type) {
  Id created(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  Id plain = create_plain(
      created, dataset, type.size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, extent);
  return finish(created, plain);
}

std::uint64_t replace_with_plain(const Path& copy, const TableFile& table) {
  Id file = h5::open_file(copy, H5F_ACC_RDWR);
  const hobj_ref_t old = table.is_local() ? reference_to(file, table.name().dataset) : 0;
  const std::string path = clear_way(h5::open_file(table.name().file), file, table.name().dataset);
  const auto other_names = table.is_local() ? hard_links_to(file, old) : std::vector<std::string>{};
  Id plain = create_plain(file, path, Id(H5Tcopy(Id(H5Dget_type(table.dataset())))),
                          {table.rows(), table.columns()});
  copy_attributes(table.dataset(), plain, table.is_local());
  for (const std::string& name : other_names) {
    check(H5Ldelete(file, name.c_str(), H5P_DEFAULT));
    check(H5Olink(plain, file, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
  if (table.is_local()) retarget_references(file, old, reference_to(file, path));
  return finish(file, plain);
}

}  // namespace kinfill::io
