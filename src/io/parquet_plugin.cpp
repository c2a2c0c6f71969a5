#include "io/parquet_plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

const ParquetPlugin& load_parquet_plugin() {
  const Path beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  // Where it is built, and where it is installed.
  for (const Path& folder : {beside, beside / KINFILL_PLUGIN_FOLDER}) {
    const Path library = folder / "libkinfill_parquet.so";
    if (!exists(library)) continue;
    void* handle = dlopen(library.c_str(), RTLD_NOW);
    void* plugin = handle != nullptr ? dlsym(handle, "kinfill_parquet_plugin") : nullptr;
    if (plugin != nullptr) return *static_cast<const ParquetPlugin*>(plugin);
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps an error for each thread.
    throw InputError(fmt::format("cannot use Parquet: {}; build kinfill again", dlerror()));
  }
  throw InputError(
      "cannot use Parquet: this kinfill was built without it; install Apache Arrow, and build with "
      "-DKINFILL_PARQUET=ON, as docs/install.md shows");
}

}  // namespace

const ParquetPlugin& parquet_plugin() {
  static const ParquetPlugin& plugin = load_parquet_plugin();
  return plugin;
}

}  // namespace kinfill::io
