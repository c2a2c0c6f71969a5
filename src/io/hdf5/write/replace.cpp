#include "io/hdf5/write/replace.hpp"

#include <fmt/format.h>

#include <deque>
#include <vector>

#include "io/hdf5/wrapper/attribute.hpp"
#include "io/hdf5/wrapper/filters.hpp"
#include "io/hdf5/wrapper/retarget.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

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
  for (const std::string& name : h5::members_of(group)) {
    if (name == except || !h5::exists(group, name)) continue;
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

Id replace_dataset(hid_t copy, const Dataset& old,
                   const std::function<Id(const std::string& path)>& create) {
  const hobj_ref_t address = old.is_local() ? reference_to(copy, old.path()) : 0;
  const std::string path = clear_way(h5::open_file(old.file()), copy, old.path());
  const auto other_names =
      old.is_local() ? hard_links_to(copy, address) : std::vector<std::string>{};
  Id replacement = create(path);
  copy_attributes(old.id(), replacement, old.is_local());
  for (const std::string& name : other_names) {
    check(H5Ldelete(copy, name.c_str(), H5P_DEFAULT));
    check(H5Olink(replacement, copy, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
  if (old.is_local()) retarget_references(copy, address, reference_to(copy, path));
  return replacement;
}

void warn_of_lost_filters(const Dataset& old, std::vector<std::string>& warnings) {
  const std::string filter = unsafe_filter(Id(H5Dget_create_plist(old.id())));
  if (filter.empty()) return;
  warnings.push_back(
      fmt::format("{} is stored uncompressed in the output, as the filter {} cannot be relied on "
                  "to write every bit",
                  old.path(), filter));
}

}  // namespace kinfill::io
