#include "io/csv/text_writer.hpp"

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "io/csv/archive.hpp"
#include "io/csv/pieces.hpp"
#include "io/csv/utf16.hpp"
#include "io/deflate.hpp"
#include "io/shared_file.hpp"

namespace kinfill::io::csv {
namespace {

void pack(std::string& part, Packing packing) {
  if (packing.utf16 != nullptr) part = encode_utf16(part, packing.utf16);
  if (packing.compression == Compression::gzip) {
    constexpr int kLevel = 4;
    const auto packed = deflate(std::as_bytes(std::span(part)), Wrapper::gzip, kLevel);
    part.assign(reinterpret_cast<const char*>(packed.data()), packed.size());
  } else if (packing.compression != Compression::none) {
    part = compress(part, packing.compression);
  }
}

}  // namespace

void write_parts(const Collectives& comm, const Path& target, Packing packing,
                 const std::string& member, const std::function<std::string()>& head,
                 std::uint64_t count, const std::function<std::vector<std::string>(Range)>& make) {
  if (packing.compression == Compression::zip) {
    const Path text = Path(target) += ".text";
    write_parts(comm, text, {Compression::none, packing.utf16}, {}, head, count, make);
    return on_root(comm, [&] {
      write_zip(text, member, target);
      std::filesystem::remove(text);
    });
  }
  on_root(comm, [&] { File(target, File::Mode::update).allocate(0); });
  SharedFile file = together(comm, [&] { return SharedFile(target, comm.size()); });
  std::uint64_t written = 0;
  const auto append = [&](const auto& make_own) {
    std::uint64_t size = 0;
    const std::vector<std::string> parts = together(comm, [&] {
      std::vector<std::string> own = make_own();
      parallel_pieces(own.size(), 1, [&](Range one) { pack(own[one.begin], packing); });
      for (const std::string& part : own) size += part.size();
      return own;
    });
    std::uint64_t before = size;
    comm.sum_below({&before, 1});
    together(comm, [&] {
      for (const std::string& part : parts) {
        file.write(written + before, std::as_bytes(std::span(part)));
        before += part.size();
      }
    });
    written += comm.sum(size);
  };

  append([&] { return comm.is_root() ? std::vector{head()} : std::vector<std::string>{}; });
  const std::uint64_t at_once = comm.min(pieces_at_once()) * comm.size();
  for (Range rest{0, count}; !rest.empty();) {
    const Range own = rest.take(at_once).part(comm.rank(), comm.size());
    append([&] { return make(own); });
  }
  together(comm, [&] { file.sync(); });
}

}  // namespace kinfill::io::csv
