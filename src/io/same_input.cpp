#include "io/same_input.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/collectives.hpp"
#include "io/fingerprint.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

bool is_on_local_disk(const Path& file) {
  constexpr std::uint32_t kZfs = 0x2FC12FC1;
  constexpr auto kLocal = std::to_array<std::uint32_t>(
      {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, kZfs, TMPFS_MAGIC,
       RAMFS_MAGIC, OVERLAYFS_SUPER_MAGIC, SQUASHFS_MAGIC});
  struct statfs system {};
  return statfs(file.c_str(), &system) != 0 ||
         std::ranges::count(kLocal, static_cast<std::uint32_t>(system.f_type)) > 0;
}

/// The same for two ranks only if their names lead to the very same files.
std::uint64_t identity_of(std::span<const Path> files) {
  const std::string host = read_text("/proc/sys/kernel/random/boot_id");
  std::string text;
  for (const Path& file : files) {
    struct stat status {};
    stat(file.c_str(), &status);
    text +=
        fmt::format("{} {} {} ", change_stamp(file), status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    // Every node gives a shared file system a device number of its own.
    if (is_on_local_disk(file)) text += fmt::format("{} {}", status.st_dev, host);
  }
  return fingerprint(text);
}

/// The fingerprints of all `parts` of the files add up to that of the whole.
std::uint64_t fingerprint_part(std::span<const Path> files, std::size_t part, std::size_t parts,
                               const Tick& tick) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const File file(files[i], File::Mode::read);
    sum += (2 * i + 1) * fingerprint(file, part, parts, tick);  // The order of the files counts.
  }
  return sum;
}

}  // namespace

void check_same_on_all_ranks(const Collectives& comm, const Sheet& sheet, const Tick& tick) {
  if (comm.size() == 1) return;
  const std::uint64_t identity = identity_of(sheet.files());
  if (comm.all_equal(identity)) return;

  // The ranks that see one copy share the reading of it.
  const std::vector<std::uint64_t> identities = comm.concatenate(std::span(&identity, 1));
  const auto readers_below = [&](Rank end) {
    return static_cast<std::size_t>(std::ranges::count(std::span(identities).first(end), identity));
  };
  const std::uint64_t own = together(comm, [&] {
    return fingerprint_part(sheet.files(), readers_below(comm.rank()), readers_below(comm.size()),
                            tick);
  });
  const std::vector<std::uint64_t> parts = comm.concatenate(std::span(&own, 1));
  std::map<std::uint64_t, std::uint64_t> contents;
  for (Rank rank = 0; rank < comm.size(); ++rank) contents[identities[rank]] += parts[rank];
  together(comm, [&] {
    if (contents[identity] == contents[identities.front()]) return;
    throw InputError(fmt::format(
        "{} is not the same on rank {} as on rank 0; put it on a file system that all nodes share, "
        "or copy one file to each",
        sheet.label(), comm.rank()));
  });
}

}  // namespace kinfill::io
