#include "cli/pipes.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "host/signals.hpp"
#include "io/publication.hpp"
#include "kinfill/error.hpp"

namespace kinfill::cli {

namespace fs = std::filesystem;

bool is_pipe(const io::Path& file) {
  std::error_code ignored;
  return file == "-" || fs::is_fifo(file, ignored);
}

bool is_output_closed() {
  pollfd output{STDOUT_FILENO, 0, 0};
  return poll(&output, 1, 0) > 0 && (output.revents & POLLERR) != 0;
}

// Without O_NONBLOCK, opening a pipe would wait for its writer, deaf to a request to stop.
InputPipe::InputPipe(const io::Path& file)
    : label_(file == "-" ? "standard input" : file.string()),
      buffer_(kMiB, '\0'),
      descriptor_(file == "-" ? dup(STDIN_FILENO)
                              : open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (descriptor_ < 0) fail("open");
}

InputPipe::~InputPipe() { close(descriptor_); }

void InputPipe::fail(const char* action) const {
  throw InputError(
      fmt::format("cannot {} {}: {}", action, label_, std::generic_category().message(errno)));
}

std::optional<std::string_view> InputPipe::read() {
  constexpr int kMillisecondsBetweenLooks = 50;
  if (has_ended_) return {};  // A terminal would wait for more.
  host::obey_stop_request();
  pollfd awaited{descriptor_, POLLIN, 0};
  if (poll(&awaited, 1, kMillisecondsBetweenLooks) <= 0) return "";
  const ssize_t size = ::read(descriptor_, buffer_.data(), buffer_.size());
  if (size < 0) fail("read");
  has_ended_ = size == 0;
  if (has_ended_) return {};
  return std::string_view(buffer_).substr(0, static_cast<std::size_t>(size));
}

void InputPipe::copy_rest(const io::File& copy, std::uint64_t offset) {
  while (const std::optional<std::string_view> text = read()) {
    copy.write(offset, std::as_bytes(std::span(*text)));
    offset += text->size();
  }
}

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
  if (!is_pipe(table.file)) return;
  const io::Path copy = place_for(name);
  InputPipe pipe(table.file);
  pipe.copy_rest(io::File(copy, io::File::Mode::create_new), 0);
  table.alias = pipe.label();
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
