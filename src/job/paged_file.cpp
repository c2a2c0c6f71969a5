#include "job/paged_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "core/parallel.hpp"
#include "io/csv/splitter.hpp"
#include "io/fingerprint.hpp"
#include "io/number.hpp"

namespace kinfill::job {

PagedFile::PagedFile(const Collectives& comm, const Job& job, const schema::Tables& tables,
                     const Workspace& pages, Workspace::PageKind kind, const io::Path& file,
                     std::span<const std::string_view> titles)
    : tables_(tables),
      pages_(pages),
      kind_(kind),
      own_(comm, file, job.force, tables.files()),
      separator_(io::Format::of(file, {}).separator),
      header_(fmt::format("row{0}column{0}fill{0}{1}\n", separator_,
                          fmt::join(titles, std::string(1, separator_)))) {}

std::string PagedFile::start_line(RowNumber row, std::uint32_t feature, double fill) const {
  std::string start = fmt::format("{}{}", tables_.input().number_of(row), separator_);
  io::csv::append_inert(start, tables_.input().name_of(feature), separator_);
  append_value(start += separator_, feature, fill);
  return start += separator_;
}

void PagedFile::append_value(std::string& out, std::uint32_t feature, double value) const {
  const schema::Features& features = tables_.features();
  if (is_number(features.roles[feature])) return io::append_number(out, value);
  io::csv::append_inert(out, features.levels.at(feature).all()[category_level(value)], separator_);
}

void PagedFile::begin_page(Range rows) {
  page_.emplace(pages_.page_file(kind_, rows), io::File::Mode::update).allocate(0);
}

void PagedFile::add(std::size_t count, std::size_t lines_each,
                    const std::function<void(std::size_t, std::string&)>& describe) {
  constexpr std::size_t kLinesInPart = 4096;
  constexpr std::size_t kPartsAtOnce = 32;
  const std::size_t per_part = fit_count(kLinesInPart, lines_each);
  for (Range rest{0, count}; !rest.empty();) {
    const Range some = rest.take(per_part * kPartsAtOnce);
    std::array<std::string, kPartsAtOnce> parts;
    parallel_pieces(some.size(), per_part, [&](Range part) {
      for (std::size_t i = part.begin; i < part.end; ++i)
        describe(some.begin + i, parts[part.begin / per_part]);
    });
    const io::File& page = page_.value();
    for (const std::string& part : parts) page.write(page.size(), std::as_bytes(std::span(part)));
  }
}

void PagedFile::end_page() {
  page_.value().sync();
  page_.reset();
}

std::uint64_t PagedFile::fingerprint(Range rows) const {
  if (!std::filesystem::exists(pages_.page_file(kind_, rows))) return 0;
  const io::File page(pages_.page_file(kind_, rows), io::File::Mode::read);
  return 1 + io::fingerprint(page, 0, 1, [] {});
}

void PagedFile::bind(std::vector<Range> pages, const io::Tick& tick) const {
  const io::File file(own_.draft_file(), io::File::Mode::create_new);
  file.write(0, std::as_bytes(std::span(header_)));
  std::ranges::sort(pages, {}, &Range::begin);
  for (const Range rows : pages) {
    tick();
    const io::File page(pages_.page_file(kind_, rows), io::File::Mode::read);
    io::copy_bytes(page, {0, page.size()}, file, file.size());
  }
  file.sync();
}

void PagedFile::hand_over(io::Publication& publication) const {
  own_.hand_over(own_.draft_file(), publication);
}

}  // namespace kinfill::job
