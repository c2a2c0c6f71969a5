#include "io/hdf5/write/plain_dataset.hpp"

#include "io/hdf5/write/replace.hpp"

namespace kinfill::io {

using h5::check;
using h5::Id;

Id create_plain(hid_t file, const std::string& path, hid_t type, const h5::Extent& extent,
                std::span<const std::byte> fill_value) {
  const Id links(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(links, 1));
  const Id creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
  if (!fill_value.empty()) check(H5Pset_fill_value(creation, type, fill_value.data()));
  check(H5Pset_obj_track_times(creation, false));  // A rerun gives the same file.
  check(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));  // Allows large attributes.
  return Id(
      H5Dcreate2(file, path.c_str(), type, h5::make_space(extent), links, creation, H5P_DEFAULT));
}

std::uint64_t finish_plain(Id& file, Id& dataset) {
  const std::uint64_t offset = H5Dget_storage_size(dataset) > 0 ? H5Dget_offset(dataset) : 0;
  dataset.close();
  file.close();
  return offset;
}

std::uint64_t create_plain_file(const Path& file, const std::string& dataset,
                                const h5::Extent& extent, CellType type) {
  Id created(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  Id plain = create_plain(
      created, dataset, type.size == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE, extent);
  return finish_plain(created, plain);
}

std::uint64_t replace_with_plain(const Path& copy, const Dataset& table) {
  Id file = h5::open_file(copy, H5F_ACC_RDWR);
  Id plain = replace_dataset(file, table, [&](const std::string& path) {
    return create_plain(file, path, table.type(), {table.rows(), table.columns()},
                        h5::fill_value_of(table.id(), table.type()));
  });
  return finish_plain(file, plain);
}

}  // namespace kinfill::io
