// Times the C++ library on a GPU and on the CPUs, from a table in memory to a filled copy, and
// checks that both give the same bits. It needs neither MPI nor HDF5.
//
//     gpu_benchmark ROWS COLUMNS [FILE]
//
// FILE holds the table as raw float64, row by row, as NumPy's `tofile` writes it. Without it, the
// table is that of `kinfill generate`, with a tenth of its cells missing.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "core/stopwatch.hpp"
#include "core/synthetic.hpp"
#include "kinfill/imputer.hpp"

namespace kinfill {
namespace {

Table load(std::span<char*> arguments) {
  Table table(std::stoull(arguments[0]), std::stoull(arguments[1]));
  const auto bytes = std::as_writable_bytes(table.span().cells());
  if (arguments.size() == 2) {
    SyntheticTable(table.view().columns, 0.1, 1).make(0, table.span());
  } else if (std::filesystem::file_size(arguments[2]) != bytes.size() ||
             !std::ifstream(arguments[2], std::ios::binary)
                  .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    throw InputError(fmt::format("{} does not hold a table of that shape", arguments[2]));
  }
  return table;
}

Table time_on(Device device, TableView table) {
  Stopwatch watch;
  const Imputer imputer(table, {}, device);
  const double fitting = watch.lap();
  Table filled = copy_of(table);
  const double copying = watch.lap();
  imputer.transform(filled.span());
  const double filling = watch.lap();
  fmt::print("{}: {:.3f} s (fit {:.3f}, copy {:.3f}, transform {:.3f})\n",
             device == Device::cuda ? "GPU" : fmt::format("{} CPU threads", thread_count()),
             fitting + copying + filling, fitting, copying, filling);
  return filled;
}

int run(std::span<char*> arguments) {
  if (arguments.size() != 2 && arguments.size() != 3) {
    throw InputError("usage: gpu_benchmark ROWS COLUMNS [FILE]");
  }
  const Table table = load(arguments);
  fmt::print("The first run includes CUDA's start.\n");
  for (int run = 0; run < 3; ++run) time_on(Device::cuda, table.view());
  const Table on_gpu = time_on(Device::cuda, table.view());
  std::fflush(stdout);
  const Table on_cpu = time_on(Device::cpu, table.view());
  const bool same = std::ranges::equal(std::as_bytes(on_gpu.view().cells()),
                                       std::as_bytes(on_cpu.view().cells()));
  fmt::print("The bits {}.\n", same ? "are the same" : "DIFFER");
  return same ? 0 : 1;
}

}  // namespace
}  // namespace kinfill

int main(int count, char** arguments) {
  try {
    return kinfill::run(std::span(arguments, count).subspan(1));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
