#include "io/hdf5/wrapper/attribute.hpp"

#include "io/hdf5/wrapper/text_type.hpp"

namespace kinfill::io {

using h5::check;
using h5::Id;

std::vector<std::string> Attribute::names(hid_t object) {
  // H5Aiterate2 opens the object again in later releases, which fails for external storage.
  H5O_info_t info{};
  check(H5Oget_info2(object, &info, H5O_INFO_NUM_ATTRS));
  std::vector<std::string> names;
  for (hsize_t i = 0; i < info.num_attrs; ++i) {
    names.push_back(h5::get_name([&](char* name, std::size_t size) {
      return H5Aget_name_by_idx(object, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, size,
                                H5P_DEFAULT);
    }));
  }
  return names;
}

Attribute::Attribute(hid_t object, std::string name)
    : name_(std::move(name)),
      id_(H5Aopen(object, name_.c_str(), H5P_DEFAULT)),
      type_(H5Tcopy(Id(H5Aget_type(id_)))),
      space_(H5Aget_space(id_)),
      count_(static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(space_)))) {}

Attribute::~Attribute() {
  if (!values_.empty()) H5Dvlen_reclaim(type_, space_, H5P_DEFAULT, values_.data());
}

std::byte* Attribute::read() {
  if (values_.empty() && count_ > 0) {
    values_.resize(count_ * H5Tget_size(type_));
    check(H5Aread(id_, type_, values_.data()));
  }
  return values_.data();
}

void Attribute::write_back() { check(H5Awrite(id_, type_, read())); }

void Attribute::copy_to(hid_t object, bool with_values) {
  const Id copy(
      H5Acreate2(object, name_.c_str(), type_, space_, Id(H5Aget_create_plist(id_)), H5P_DEFAULT));
  if (with_values && count_ > 0) check(H5Awrite(copy, type_, read()));
}

std::vector<double> numbers_attribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  const Id id(H5Aopen(object, name, H5P_DEFAULT));
  std::vector<double> numbers(
      static_cast<std::size_t>(check(H5Sget_simple_extent_npoints(Id(H5Aget_space(id))))));
  if (numbers.empty() || H5Aread(id, H5T_NATIVE_DOUBLE, numbers.data()) < 0) return {};
  return numbers;
}

std::vector<std::string> texts_attribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  Attribute attribute(object, name);
  if (H5Tget_class(attribute.type()) != H5T_STRING) return {};
  const h5::TextType type(attribute.type());
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < attribute.count(); ++i)
    texts.emplace_back(type.load(attribute.read() + i * type.size));
  return texts;
}

std::string text_attribute(hid_t object, const char* name) {
  const std::vector<std::string> texts = texts_attribute(object, name);
  return texts.empty() ? "" : texts.front();
}

void put_attribute(hid_t object, const char* name, hid_t type, const void* values, hsize_t count,
                   bool listed) {
  if (H5Aexists(object, name) > 0) check(H5Adelete(object, name));
  const Id space(listed ? H5Screate_simple(1, &count, nullptr) : H5Screate(H5S_SCALAR));
  check(
      H5Awrite(Id(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, values));
}

}  // namespace kinfill::io
