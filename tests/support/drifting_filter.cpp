// An HDF5 plugin, under Zstandard's number, that encodes differently in every new dataset. It
// exclusive-ors each byte with its one setting, which creating a dataset raises.

#include <H5PLextern.h>

#include <span>

namespace {

constexpr H5Z_filter_t kNumber = 32015;

herr_t set_local(hid_t creation, hid_t /*type*/, hid_t /*space*/) {
  unsigned flags = 0;
  unsigned key = 0;
  std::size_t count = 1;
  H5Pget_filter_by_id2(creation, kNumber, &flags, &count, &key, 0, nullptr, nullptr);
  ++key;
  return H5Pmodify_filter(creation, kNumber, flags, 1, &key);
}

std::size_t filter(unsigned /*flags*/, std::size_t /*count*/, const unsigned* settings,
                   std::size_t size, std::size_t* /*capacity*/, void** buffer) {
  for (unsigned char& byte : std::span(static_cast<unsigned char*>(*buffer), size))
    byte ^= settings[0];
  return size;
}

constexpr H5Z_class2_t kFilter{H5Z_CLASS_T_VERS, kNumber, 1,         1,
                               "drifting",       nullptr, set_local, filter};

}  // namespace

H5PL_type_t H5PLget_plugin_type() { return H5PL_TYPE_FILTER; }
const void* H5PLget_plugin_info() { return &kFilter; }
