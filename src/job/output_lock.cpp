#include "job/output_lock.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <condition_variable>
#include <sstream>
#include <system_error>

#include "core/stopwatch.hpp"
#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// A launcher gives the ranks of a killed run about this long to end.
constexpr double kSecondsToDie = 3;
/// An owner that cannot be looked up is dead once its counter has stood still for this long.
constexpr double kSecondsOfSilence = 10;

/// When a live process started, which tells it from a later one with the same number.
std::string start_time(const std::string& process) {
  const std::string status = io::read_text("/proc/" + process + "/stat");
  std::istringstream fields(status.substr(status.rfind(')') + 1));  // After the program's name.
  std::string field;
  if (!(fields >> field) || field == "Z" || field == "X") return {};
  constexpr int kFieldsToStartTime = 19;
  for (int i = 0; i < kFieldsToStartTime; ++i) fields >> field;
  return field;
}

struct Owner {
  std::string host;
  std::string process_table;  ///< Process numbers mean the same only if this is the same.
  std::string process;
  std::string started;
  std::string job;
  std::string attempt;

  bool operator==(const Owner&) const = default;

  static Owner self() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size() - 1);
    std::error_code ignored;
    const std::string boot = io::read_text("/proc/sys/kernel/random/boot_id").substr(0, 36);
    const auto or_none = [](const std::string& text) { return text.empty() ? "-" : text; };
    return {or_none(name.data()),
            or_none(boot + fs::read_symlink("/proc/self/ns/pid", ignored).string()),
            std::to_string(getpid()),
            or_none(start_time("self")),
            or_none(io::environment("SLURM_JOB_ID")),
            or_none(io::environment("SLURM_RESTART_COUNT"))};
  }

  static Owner parse(const std::string& text) {
    Owner owner;
    std::istringstream(text) >> owner.host >> owner.process_table >> owner.process >>
        owner.started >> owner.job >> owner.attempt;
    return owner;
  }

  [[nodiscard]] std::string line() const {
    return fmt::format("{} {} {} {} {} {}\n", host, process_table, process, started, job, attempt);
  }
};

/// Waits as long as it takes to tell whether the owner that wrote `text` is alive. False also once
/// the file is gone, or is another's.
bool is_alive(const io::Path& file, const std::string& text, const Owner& self) {
  const Owner owner = Owner::parse(text);
  for (const Stopwatch waited;; std::this_thread::sleep_for(50ms)) {
    const std::string now = io::read_text(file);
    if (!fs::exists(fs::symlink_status(file)) || Owner::parse(now) != owner) return false;
    if (owner.process_table == self.process_table) {
      if (start_time(owner.process) != owner.started) return false;
      if (waited.seconds() > kSecondsToDie) return true;
      continue;
    }
    // Slurm ends one attempt at a job before it starts the next.
    if (owner.job != "-" && owner.job == self.job && owner.attempt != self.attempt) return false;
    if (now != text) return true;
    if (waited.seconds() > (text.empty() ? 1 : kSecondsOfSilence)) return false;
  }
}

io::File take_over(const io::Path& file, const io::Path& output, const Owner& self) {
  for (;;) {
    try {
      return {file, io::File::Mode::create_new};
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
    }
    const std::uint64_t stamp = io::change_stamp(file);
    const std::string text = io::read_text(file);
    if (is_alive(file, text, self)) {
      const Owner owner = Owner::parse(text);
      throw InputError(fmt::format(
          "another run is writing {} (process {} on {}{}); wait for it, or choose another output",
          output.string(), owner.process, owner.host,
          owner.job == "-" ? "" : ", Slurm job " + owner.job));
    }
    // Of two runs that find the owner dead, the second must not remove the first one's lock.
    const io::File folder(file.parent_path(), io::File::Mode::read);
    folder.lock();
    const bool is_same_file = stamp == 0 ? fs::is_symlink(file) : io::change_stamp(file) == stamp;
    if (is_same_file && io::read_text(file) == text) fs::remove(file);
  }
}

}  // namespace

OutputLock::OutputLock(io::Path file, const io::Path& output)
    : file_(std::move(file)), identity_(Owner::self().line()) {
  io::File owned = take_over(file_, output, Owner::self());
  const auto stamp = [identity = identity_](const io::File& to, std::uint64_t ticks) {
    const std::string text = fmt::format("{}{}\n", identity, ticks);
    to.write(0, std::as_bytes(std::span(text)));
  };
  try {
    stamp(owned, 0);
  } catch (const std::system_error&) {
    fs::remove(file_);
    throw;
  }
  ticker_ = std::jthread([stamp, owned = std::move(owned)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    for (std::uint64_t ticks = 1; !stop.stop_requested(); ++ticks) {
      if (stopped.wait_for(lock, stop, 1s, [&] { return stop.stop_requested(); })) break;
      try {
        stamp(owned, ticks);
        owned.sync();  // Other hosts see only what has left this one.
      } catch (const std::system_error&) {
        continue;  // The run's own writes will report what is wrong with the disk.
      }
    }
  });
}

OutputLock::~OutputLock() {
  ticker_ = {};
  std::error_code ignored;
  if (is_held()) fs::remove(file_, ignored);
}

bool OutputLock::is_held() const { return io::read_text(file_).starts_with(identity_); }

}  // namespace kinfill::job
