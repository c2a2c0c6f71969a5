#include "io/csv/text_writer.hpp"

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "io/csv/pieces.hpp"
#include "io/deflate.hpp"
#include "io/shared_file.hpp"

namespace kinfill::io::csv {

void write_parts(const Collectives& comm, const Path& target, bool compress,
                 const std::function<std::string()>& head, std::uint64_t count,
                 const std::function<std::vector<std::string>(Range)>& make) {
  on_root(comm, [&] { File(target, File::Mode::update).allocate(0); });
  SharedFile file = together(comm, [&] { return SharedFile(target, comm.size()); });
  std::uint64_t written = 0;
  const auto append = [&](const auto& make_own) {
    std::uint64_t size = 0;
    const std::vector<std::string> parts = together(comm, [&] {
      std::vector<std::string> own = make_own();
      parallel_pieces(compress ? own.size() : 0, 1, [&](Range one) {
        constexpr int kLevel = 4;
        const auto packed =
            deflate(std::as_bytes(std::span(own[one.begin])), Wrapper::gzip, kLevel);
        own[one.begin].assign(reinterpret_cast<const char*>(packed.data()), packed.size());
      });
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
