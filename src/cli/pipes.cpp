#include "cli/pipes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "host/signals.hpp"
#include "io/publication.hpp"
#include "kinfill/error.hpp"

namespace kinfill::cli {
namespace {

namespace fs = std::filesystem;

/// It obeys a request to stop even while nothing arrives.
void copy_until_end(int descriptor, const std::string& label, const io::File& copy) {
  constexpr int kMillisecondsBetweenLooks = 100;
  std::vector<std::byte> buffer(kMiB);
  for (std::uint64_t offset = 0;;) {
    host::obey_stop_request();
    pollfd awaited{descriptor, POLLIN, 0};
    if (poll(&awaited, 1, kMillisecondsBetweenLooks) <= 0) continue;
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size == 0) return;
    if (size < 0) {
      throw InputError(
          fmt::format("cannot read {}: {}", label, std::generic_category().message(errno)));
    }
    copy.write(offset, std::span(buffer).first(static_cast<std::size_t>(size)));
    offset += static_cast<std::uint64_t>(size);
  }
}

}  // namespace

// After the other constructor, the destructor runs even if this one throws.
Pipes::Pipes(const Collectives& comm, schema::Choices& tables) : Pipes(comm.size()) {
  together(comm, [&] {
    const bool is_one_file = tables.train && tables.train->file == tables.input.file;
    take_in(tables.input, "input");
    if (is_one_file) tables.train = {tables.input.file, tables.train->dataset, tables.input.alias};
    if (tables.train) take_in(*tables.train, "train");
  });
}

Pipes::~Pipes() {
  std::error_code ignored;
  if (folder_) fs::remove_all(*folder_, ignored);
}

void Pipes::take_in(io::TableName& table, const char* name) {
  const bool is_standard = table.file == "-";
  if (std::error_code ignored; !is_standard && !fs::is_fifo(table.file, ignored)) return;
  table.alias = is_standard ? "standard input" : table.file.string();
  const io::Path copy = place_for(name);
  // Without O_NONBLOCK, opening a pipe would wait for its writer, deaf to a request to stop.
  const int descriptor =
      is_standard ? STDIN_FILENO : open(table.file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) {
    throw InputError(
        fmt::format("cannot open {}: {}", table.alias, std::generic_category().message(errno)));
  }
  copy_until_end(descriptor, table.alias, io::File(copy, io::File::Mode::create_new));
  if (!is_standard) close(descriptor);
  table.file = copy;
}

io::Path Pipes::hold_output(const job::Job& job) {
  if (std::error_code ignored; fs::is_directory(job.tables.input.file, ignored))
    throw InputError("a folder cannot go to standard output; name a new folder");
  for (const auto& side : {job.summary, job.report}) {
    if (side && io::standard_stream(*side) == stdout)
      throw InputError(
          fmt::format("{} would be mixed into the table; name a file", side->string()));
  }
  return place_for("output.csv");
}

io::Path Pipes::place_for(const char* name) {
  if (ranks_ > 1)
    throw InputError("a pipe reaches only one rank; name files, or run without a launcher");
  if (!folder_) {
    const std::string chosen = io::environment("TMPDIR");
    std::string folder = io::Path(chosen.empty() ? "/tmp" : chosen) / "kinfill-XXXXXX";
    if (mkdtemp(folder.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(),
                              "cannot make a folder in TMPDIR, as " + folder);
    folder_ = folder;
  }
  return *folder_ / name;
}

}  // namespace kinfill::cli
