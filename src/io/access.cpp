#include "io/access.hpp"

#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

namespace kinfill::io {
namespace {

constexpr const char* kAclAttribute = "system.posix_acl_access";

/// Whom the group bits of a file's mode apply to.
struct Audience {
  gid_t group;
  /// As the kernel encodes it, but with no rights in the entries that only mirror the mode.
  std::string acl;
  bool is_public;  ///< Everybody can read the file, so the rest makes no difference.

  Audience(const Path& file, const struct stat& status)
      : group(status.st_gid),
        acl(XATTR_SIZE_MAX, '\0'),
        is_public((status.st_mode & S_IRGRP) != 0 && (status.st_mode & S_IROTH) != 0) {
    acl.resize(static_cast<std::size_t>(
        std::max<ssize_t>(0, getxattr(file.c_str(), kAclAttribute, acl.data(), acl.size()))));
    posix_acl_xattr_entry entry{};
    for (std::size_t at = sizeof(posix_acl_xattr_header); at < acl.size(); at += sizeof entry) {
      std::memcpy(&entry, &acl[at], sizeof entry);
      is_public &= (entry.e_perm & ACL_READ) != 0;
      if ((entry.e_tag & (ACL_USER_OBJ | ACL_MASK | ACL_OTHER)) != 0) entry.e_perm = 0;
      std::memcpy(&acl[at], &entry, sizeof entry);
    }
  }

  bool operator==(const Audience&) const = default;

  /// False if that is not allowed, as when the user is not in the group.
  [[nodiscard]] bool give_to(const Path& file, const Audience& present) const {
    if (group != present.group && chown(file.c_str(), static_cast<uid_t>(-1), group) != 0)
      return false;
    if (acl == present.acl) return true;
    return (acl.empty() ? removexattr(file.c_str(), kAclAttribute)
                        : setxattr(file.c_str(), kAclAttribute, acl.data(), acl.size(), 0)) == 0;
  }
};

}  // namespace

void restrict_access(std::span<const Path> files, std::span<const Path> models) {
  mode_t allowed = ACCESSPERMS;
  std::optional<Audience> audience;
  for (const Path& model : models) {
    struct stat status {};
    if (stat(model.c_str(), &status) != 0) continue;
    allowed &= status.st_mode | S_IRWXU;
    const Audience theirs(model, status);
    if (theirs.is_public) continue;
    if (audience && *audience != theirs) allowed &= S_IRWXU;  // One file cannot serve both.
    audience = theirs;
  }
  for (const Path& file : files) {
    struct stat own {};
    if (stat(file.c_str(), &own) != 0) continue;
    mode_t mode = own.st_mode & allowed;
    if (audience && (mode & ~S_IRWXU) != 0 && !audience->give_to(file, Audience(file, own)))
      mode &= S_IRWXU;
    chmod(file.c_str(), mode);  // It fails only on a file system that has no permissions to set.
  }
}

}  // namespace kinfill::io
