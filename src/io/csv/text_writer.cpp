#include "io/csv/text_writer.hpp"

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "io/csv/archive.hpp"
#include "io/csv/pieces.hpp"
#include "io/csv/utf16.hpp"
#include "io/deflate.hpp"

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

void append_parts(Appender& file, Packing packing, const std::function<std::string()>& head,
                  std::uint64_t count, const std::function<std::vector<std::string>(Range)>& make) {
  const Collectives& comm = file.comm();
  const auto append = [&](const auto& make_own) {
    std::uint64_t size = 0;
    const std::vector<std::string> parts = together(comm, [&] {
      std::vector<std::string> own = make_own();
      parallel_pieces(own.size(), 1, [&](Range one) { pack(own[one.begin], packing); });
      for (const std::string& part : own) size += part.size();
      return own;
    });
    std::uint64_t offset = file.extend(size);
    together(comm, [&] {
      for (const std::string& part : parts) {
        file.write(offset, std::as_bytes(std::span(part)));
        offset += part.size();
      }
    });
  };

  append([&] { return comm.is_root() ? std::vector{head()} : std::vector<std::string>{}; });
  const std::uint64_t at_once = comm.min(pieces_at_once()) * comm.size();
  for (Range rest{0, count}; !rest.empty();) {
    const Range own = rest.take(at_once).part(comm.rank(), comm.size());
    append([&] { return make(own); });
  }
}

}  // namespace

void write_parts(Appender& file, Packing packing, const std::string& member,
                 const std::function<std::string()>& head, std::uint64_t count,
                 const std::function<std::vector<std::string>(Range)>& make) {
  if (packing.compression != Compression::zip)
    return append_parts(file, packing, head, count, make);
  Appender text(file.comm(), Path(file.path()) += ".text");
  append_parts(text, {Compression::none, packing.utf16}, head, count, make);
  text.sync();
  on_root(file.comm(), [&] {
    write_zip(text.path(), member, file.path());
    std::filesystem::remove(text.path());
  });
}

}  // namespace kinfill::io::csv
