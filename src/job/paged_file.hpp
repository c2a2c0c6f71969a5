#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "job/job.hpp"
#include "job/workspace.hpp"
#include "schema/tables.hpp"

namespace kinfill::job {

/// A text file beside the output, with lines about the fills. Each stretch of rows that a rank
/// fills has a *page* of its own in the output's workspace, until they are bound together at the
/// end.
class PagedFile {
 public:
  /// Collective on `comm`. Locks `file`, or throws if it may not be written. Each line has a row, a
  /// column and a fill, and then fields with these `titles`.
  PagedFile(const Collectives& comm, const Job& job, const schema::Tables& tables,
            const Workspace& pages, Workspace::PageKind kind, const io::Path& file,
            std::span<const std::string_view> titles);

  [[nodiscard]] char separator() const { return separator_; }
  /// The first three fields of a line, and a separator. `row` is the input's.
  [[nodiscard]] std::string start_line(RowNumber row, std::uint32_t feature, double fill) const;
  void append_value(std::string& out, std::uint32_t feature, double value) const;

  void begin_page(Range rows);
  /// Adds what `describe(i, out)` appends for each i below `count`, which is about this many lines
  /// for each. Many threads call it at once.
  void add(std::size_t count, std::size_t lines_each,
           const std::function<void(std::size_t, std::string&)>& describe);
  /// Puts the page on the disk, where other nodes can see it.
  void end_page();
  /// Of a page as it is on the disk now.
  [[nodiscard]] std::uint64_t fingerprint(Range rows) const;

  /// On the root: makes the file's draft, from a header and the pages of these rows.
  void bind(std::vector<Range> pages, const io::Tick& tick) const;
  void hand_over(io::Publication& publication) const;

 private:
  const schema::Tables& tables_;
  const Workspace& pages_;
  Workspace::PageKind kind_;
  Workspace own_;
  char separator_;
  std::string header_;
  std::optional<io::File> page_;
};

}  // namespace kinfill::job
