#include "job/staging_file.hpp"

#include <fmt/format.h>

#include <atomic>
#include <system_error>

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "core/select.hpp"
#include "host/process.hpp"
#include "host/signals.hpp"
#include "io/fingerprint.hpp"
#include "io/number.hpp"
#include "kinfill/error.hpp"

namespace kinfill::job {
namespace {

namespace fs = std::filesystem;

/// Where a row lies. A damaged shift still gives a place in the file.
RowNumber place_of(RowNumber row, RowNumber shift) { return row - std::min(shift, row); }

/// The size of the rows' file.
std::uint64_t check_space(const Workspace& workspace, const schema::Source& input,
                          const io::TableWriter::Staging& staging, std::uint64_t cells,
                          std::size_t layers) {
  const std::span files = input.sheet().files();
  std::uint64_t copy = 0;
  for (const io::Path& file : input.sheet().folder() ? files : files.first(1))
    copy += fs::file_size(file);
  const std::uint64_t staged = staging.output_offset ? copy : layers * cells;
  const std::uint64_t draft =
      staging.output_offset ? 0 : layers * copy + (staging.copies_rows ? cells : 0);

  const io::Path rows = workspace.rows_file();
  const fs::space_info space = fs::space(rows.parent_path());
  const std::uint64_t room = space.available + (fs::exists(rows) ? fs::file_size(rows) : 0);
  if (space.capacity > 0 && staged + draft > room) {
    const std::string what = fmt::format(
        "{} has {} rows and {} columns, so writing {} takes {} of disk, but only {} is free",
        input.sheet().label(), input.rows(), input.columns(), workspace.output().string(),
        host::format_bytes(static_cast<double>(staged + draft)),
        host::format_bytes(static_cast<double>(room)));
    // No tidying up would make room for a table like that, so the input is at fault.
    if (cells > space.capacity && cells / 1000 > copy) throw InputError(what);
    throw std::system_error(std::make_error_code(std::errc::no_space_on_device), what);
  }
  return staged;
}

}  // namespace

StagingFile::StagingFile(const Collectives& comm, const Workspace& workspace,
                         const schema::Source& input, const io::TableWriter::Staging& staging,
                         std::size_t layers)
    : input_(input),
      path_(workspace.rows_file()),
      layers_(layers),
      has_whole_rows_(staging.whole_rows),
      type_(staging.type),
      offset_(staging.output_offset.value_or(0)) {
  workspace.check_shared(comm);
  on_root(comm, [&] {
    // Without a checkpoint, start on a new file: a rank of a killed run may still have the old one.
    if (workspace.journal_files().empty()) workspace.clear();
    const std::uint64_t layer_bytes =
        input.rows() * (row_bytes() + (has_whole_rows_ ? 0 : sizeof(Shift)));
    const std::uint64_t size = check_space(workspace, input, staging, layer_bytes, layers);
    io::File(workspace.rows_file(), io::File::Mode::update).allocate(size);
  });
  together(comm, [&] {
    writer_.emplace(path_, comm.size());
    reopen();
  });
}

std::uint64_t StagingFile::write(std::size_t layer, RowNumber first_row, const GapMask& gaps,
                                 TableSpan block) {
  first_row += layer * input_.rows();
  if (has_whole_rows_) {
    const auto bytes = type_.encode_in_place(block.cells());
    writer_->write(offset_ + first_row * row_bytes(), bytes);
    return io::fingerprint(bytes, row_bytes(), first_row);
  }
  const std::vector<LocalRow> kept = rows_with_gaps(gaps, 1, block.columns);
  std::vector<Shift> shifts(block.rows, kLeftOut);
  parallel_for(kept.size(), block.columns, [&](std::size_t i) {
    gaps.erase_observed(kept[i], block[kept[i]]);
    shifts[kept[i]] = static_cast<Shift>(kept[i] - i);
  });
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (kept[i] != i) std::ranges::copy(block[kept[i]], block[i].begin());
  }
  const auto bytes = std::as_bytes(block.slice(0, kept.size()).cells());
  writer_->write(first_row * row_bytes(), bytes);
  writer_->write(shifts_offset() + first_row * sizeof(Shift), std::as_bytes(std::span(shifts)));

  std::atomic<std::uint64_t> sum = 0;
  parallel_pieces(block.rows, fit_count(kMiB, row_bytes()), [&](Range part) {
    const auto before =
        static_cast<std::size_t>(std::ranges::lower_bound(kept, part.begin) - kept.begin());
    sum += fingerprint(first_row + part.begin, std::span(shifts).subspan(part.begin, part.size()),
                       bytes.data() + before * row_bytes());
  });
  return sum;
}

std::uint64_t StagingFile::fingerprint(RowNumber first, std::span<const Shift> shifts,
                                       const std::byte* stored) const {
  std::uint64_t sum = 0;
  for (RowNumber row = first; const Shift shift : shifts) {
    // With its shift, a row counts only where it was put, and not where a later attempt put it.
    sum += shift * (2 * row + 1);
    if (shift != kLeftOut) {
      sum += io::fingerprint({reinterpret_cast<const char*>(stored), row_bytes()}, row);
      stored += row_bytes();
    }
    ++row;
  }
  return sum;
}

std::vector<StagingFile::Shift> StagingFile::read_shifts(Range rows) const {
  std::vector<Shift> shifts(rows.size());
  if (!has_whole_rows_)
    reader_->read(shifts_offset() + rows.begin * sizeof(Shift),
                  std::as_writable_bytes(std::span(shifts)));
  return shifts;
}

std::size_t StagingFile::read_stored(RowNumber first, std::span<const Shift> shifts,
                                     std::span<std::byte> bytes) const {
  std::size_t count = 0;
  Range run;  // Of places in the file, which are yet to be read.
  const auto read_run = [&] {
    reader_->read(offset_ + run.begin * row_bytes(),
                  bytes.subspan(count * row_bytes(), run.size() * row_bytes()));
    count += run.size();
  };
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    if (shifts[i] == kLeftOut) continue;
    const RowNumber place = place_of(first + i, shifts[i]);
    if (place != run.end) {
      read_run();
      run.begin = place;
    }
    run.end = place + 1;
  }
  read_run();
  return count;
}

std::uint64_t StagingFile::read_fingerprint(Range rows) const {
  constexpr std::uint64_t kBytesInCache = kMiB / 4;
  std::vector<std::vector<std::byte>> buffers(thread_count());
  std::atomic<std::uint64_t> sum = 0;
  parallel_pieces(rows.size(), fit_count(kBytesInCache, row_bytes()), [&](Range part) {
    host::obey_stop_request();
    std::vector<std::byte>& bytes = buffers[thread_number()];
    bytes.resize(part.size() * row_bytes());
    for (std::size_t layer = 0; layer < layers_; ++layer) {
      const RowNumber first = layer * input_.rows() + rows.begin + part.begin;
      const std::vector<Shift> shifts = read_shifts({first, first + part.size()});
      read_stored(first, shifts, bytes);
      sum += fingerprint(first, shifts, bytes.data());
    }
  });
  return sum;
}

void StagingFile::read_fills(std::size_t layer, RowNumber first, TableSpan block) const {
  first += layer * input_.rows();
  const std::vector<Shift> shifts = read_shifts({first, first + block.rows});
  std::size_t stored = read_stored(first, shifts, std::as_writable_bytes(block.cells()));
  for (std::size_t row = block.rows; row > stored;) {
    if (shifts[--row] == kLeftOut) {
      std::ranges::fill(block[row], kGap);
    } else {
      std::ranges::copy(block[--stored], block[row].begin());
    }
  }
  for (const auto& [feature, levels] : input_.features().levels) {
    for (std::size_t row = 0; row < block.rows; ++row) {
      if (double& fill = block[row][feature]; !is_gap(fill)) fill = category_level(fill);
    }
  }
}

/// Here the sheet's rows are features, and every level is a number.
void StagingFile::read_fills_transposed(std::size_t layer, RowNumber first, TableSpan block) const {
  const schema::Features& features = input_.features();
  std::vector<double> fills(block.rows);
  const RowNumber first_sample = layer * input_.rows();
  const std::vector<Shift> shifts = read_shifts({first_sample, first_sample + block.columns});
  for (std::size_t sample = 0; sample < block.columns; ++sample) {
    if (shifts[sample] == kLeftOut) {
      std::ranges::fill(fills, kGap);
    } else {
      reader_->read(
          place_of(first_sample + sample, shifts[sample]) * row_bytes() + first * sizeof(double),
          std::as_writable_bytes(std::span(fills)));
    }
    for (std::size_t i = 0; i < fills.size(); ++i) {
      const auto feature = static_cast<std::uint32_t>(first + i);
      block[i][sample] =
          is_gap(fills[i]) || is_number(features.roles[feature])
              ? fills[i]
              : io::parse_number(features.levels.at(feature).all()[category_level(fills[i])])
                    .value_or(kGap);
    }
  }
}

io::Fills StagingFile::fills(std::span<const std::uint64_t> gaps, std::size_t layer) const {
  const schema::Features& features = input_.features();
  const bool any = std::ranges::any_of(gaps, std::identity());
  const bool all_whole = std::ranges::count(features.roles, Role::number) == 0;
  io::Fills fills;
  for (const std::uint32_t column : input_.sheet_columns()) {
    const auto j = static_cast<std::uint32_t>(fills.targets.size());
    fills.targets.push_back(
        input_.is_transposed()
            ? io::Fills::Target{column, any, all_whole}
            : io::Fills::Target{
                  column, gaps[j] > 0, features.roles[j] != Role::number,
                  features.roles[j] == Role::category ? &features.levels.at(j).all() : nullptr});
  }
  fills.read_into = [this, any, layer](RowNumber first, TableSpan block) {
    if (!any) return void(std::ranges::fill(block.cells(), kGap));
    input_.is_transposed() ? read_fills_transposed(layer, first, block)
                           : read_fills(layer, first, block);
  };
  return fills;
}

}  // namespace kinfill::job
