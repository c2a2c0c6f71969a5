#include "io/hdf5/wrapper/retarget.hpp"

#include <cstring>

#include "io/hdf5/wrapper/attribute.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

/// Rewrites the references among `count` values of `type`, and says whether there were any.
bool rewrite(std::byte* values, std::size_t count, hid_t type, hobj_ref_t from, hobj_ref_t to) {
  if (H5Tdetect_class(type, H5T_REFERENCE) <= 0) return false;
  bool changed = false;
  const std::size_t size = H5Tget_size(type);
  for (std::byte* value = values; value != values + count * size; value += size) {
    const H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_COMPOUND) {
      for (unsigned i = 0; i < static_cast<unsigned>(H5Tget_nmembers(type)); ++i) {
        changed |= rewrite(value + H5Tget_member_offset(type, i), 1,
                           Id(H5Tget_member_type(type, i)), from, to);
      }
    } else if (kind == H5T_ARRAY) {
      const Id item(H5Tget_super(type));
      changed |= rewrite(value, size / H5Tget_size(item), item, from, to);
    } else if (kind == H5T_VLEN) {
      hvl_t list{};
      std::memcpy(&list, value, sizeof list);
      changed |=
          rewrite(static_cast<std::byte*>(list.p), list.len, Id(H5Tget_super(type)), from, to);
    } else if (H5Tequal(type, H5T_STD_REF_OBJ) > 0 && std::memcmp(value, &from, sizeof from) == 0) {
      std::memcpy(value, &to, sizeof to);
      changed = true;
    }
  }
  return changed;
}

}  // namespace

hobj_ref_t reference_to(hid_t location, const std::string& path) {
  hobj_ref_t reference{};
  check(H5Rcreate(&reference, location, path.c_str(), H5R_OBJECT, -1));
  return reference;
}

std::vector<std::string> hard_links_to(hid_t file, hobj_ref_t object) {
  std::vector<std::string> paths;
  for (const auto& [path, type] : h5::links_below(file, "/")) {
    if (type == H5L_TYPE_HARD && reference_to(file, path) == object) paths.push_back(path);
  }
  return paths;
}

void retarget_references(hid_t file, hobj_ref_t from, hobj_ref_t to) {
  std::vector<h5::Link> links = h5::links_below(file, "/");
  links.push_back({"/", H5L_TYPE_HARD});
  for (const auto& [path, type] : links) {
    if (type != H5L_TYPE_HARD) continue;
    const Id object = h5::open_object(file, path);
    for (const std::string& name : Attribute::names(object)) {
      Attribute attribute(object, name);
      if (attribute.has_references() &&
          rewrite(attribute.read(), attribute.count(), attribute.type(), from, to)) {
        attribute.write_back();
      }
    }
  }
}

}  // namespace kinfill::io
