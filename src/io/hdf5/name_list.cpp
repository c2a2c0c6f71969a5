#include "io/hdf5/name_list.hpp"

#include "io/hdf5/codec.hpp"
#include "io/hdf5/wrapper/dataset.hpp"
#include "kinfill/options.hpp"

namespace kinfill::io {

Names read_names(hid_t file, const std::string& path, const char* member) {
  if (!h5::exists(file, path) || H5Iget_type(h5::open_object(file, path)) != H5I_DATASET) return {};
  std::vector<Path> unused;
  const Dataset list(file, path, false, unused);
  const int index = member == nullptr ? -1 : H5Tget_member_index(list.type(), member);
  if (list.is_matrix() || list.rows() > kMaxColumns) return {};
  const Codec codec(index < 0 ? h5::Id(H5Tcopy(list.type()))
                              : h5::Id(H5Tget_member_type(list.type(), index)));
  const std::size_t offset = index < 0 ? 0 : H5Tget_member_offset(list.type(), index);
  Elements elements(list, {0, list.rows()});
  Names names;
  for (std::size_t i = 0; i < list.rows(); ++i)
    names.push_back(codec.load_text(elements.at(i) + offset));
  return names;
}

}  // namespace kinfill::io
