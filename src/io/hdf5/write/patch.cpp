#include "io/hdf5/write/patch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/collectives.hpp"
#include "core/select.hpp"
#include "io/copy.hpp"
#include "io/hdf5/conventions/matlab.hpp"
#include "io/hdf5/conventions/netcdf_cells.hpp"
#include "io/hdf5/conventions/pandas.hpp"
#include "io/hdf5/wrapper/filters.hpp"
#include "io/hdf5/write/chunks.hpp"
#include "io/hdf5/write/replace.hpp"
#include "io/number.hpp"
#include "io/shared_file.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

void check_widens_exactly(const Hdf5Sheet& sheet, const Layout::Part& part, Range rows,
                          const Tick& tick) {
  const Dataset& dataset = part.dataset;
  if (dataset.element_size() < sizeof(std::uint64_t)) return;
  const std::vector<Layout::Field>& fields = sheet.layout().fields;
  std::vector<std::uint32_t> columns = numbers_below(fields.size());
  std::erase_if(columns, [&](std::uint32_t column) { return fields[column].part != &part; });
  while (!rows.empty()) {
    tick();
    const Range some = take_rows(dataset.band(), rows, dataset.rows_at_once());
    Elements elements(dataset, some);
    for (RowNumber row = some.begin; row < some.end; ++row) {
      for (const std::uint32_t column : columns) {
        const CellType& type = fields[column].codec->number.value();
        const std::byte* cell = elements.at(elements.position(row, fields[column].element));
        if (!type.is_beyond_doubles(cell) || is_gap(sheet.load(column, cell))) continue;
        throw InputError(fmt::format(
            "{}:{} holds {}, which is above 2^53 and would change as float64; keep the integers "
            "with {} '*', or write to a CSV file",
            dataset.file().string(), dataset.path(), type.load_text(cell), sheet.flags().round));
      }
    }
  }
}

/// What cells that are never written read as, once a dataset of integers is float64.
double widened_fill_value(const Dataset& old, const Codec& codec) {
  const std::vector<std::byte> own = h5::fill_value_of(old.id(), old.type());
  if (!own.empty()) return codec.number.value().load(own.data());
  return codec.gap_values.empty() ? 0 : codec.gap_values.front();
}

/// A dataset like `old`, but in its file, with no filter that might change a cell.
Id create_like(hid_t file, const std::string& path, const Dataset& old, const Codec* widened) {
  Id creation(old.chunk() ? creation_like(old.id()) : Id(H5Pcreate(H5P_DATASET_CREATE)));
  if (old.chunk()) {
    // Setting the chunks again makes HDF5 2 forget the size of the old type.
    h5::Extent chunk{};
    const int rank = check(H5Pget_chunk(creation, 2, chunk.data()));
    check(H5Pset_chunk(creation, rank, chunk.data()));
  }
  if (!unsafe_filter(creation).empty()) check(H5Premove_filter(creation, H5Z_FILTER_ALL));
  if (widened != nullptr) {
    const double fill = widened_fill_value(old, *widened);
    check(H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &fill));
  }
  check(H5Pset_obj_track_times(creation, false));
  check(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));
  const Id space = old.chunk() ? Id(H5Dget_space(old.id())) : old.space_for({0, old.rows()});
  return Id(H5Dcreate2(file, path.c_str(), widened != nullptr ? H5T_NATIVE_DOUBLE : old.type(),
                       space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

}  // namespace

TableWriter::Remarks Patch::plan(const Collectives& comm, const Fills& fills, const Tick& tick) {
  const std::span<const Fills::Target> targets = fills.targets;
  Remarks remarks;
  std::map<const Layout::Part*, std::size_t> places;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Layout::Part* part = sheet_.layout().fields[targets[i].column].part;
    // A matrix of integers changes type whether or not it has gaps, so that scripts can rely on it.
    const bool is_whole_table = sheet_.layout().parts.size() == 1 && part->dataset.is_matrix();
    if (!targets[i].has_gaps && !(is_whole_table && part->may_widen)) continue;
    if (places.emplace(part, steps_.size()).second) steps_.push_back({part, {}});
    steps_[places[part]].targets.push_back(i);
  }
  together(comm, [&] {
    for (Step& step : steps_) {
      plan_step(step, targets, remarks);
      // The other ways have a cost for each dataset, which sharing the work must make up for.
      constexpr std::size_t kMostDatasetsPerRank = 16;
      if (steps_.size() <= kMostDatasetsPerRank * comm.size()) step.way = way_for(step);
      warn_of_lost_filters(step.part->dataset, remarks.warnings);
      if (!step.widens) continue;
      check_widens_exactly(sheet_, *step.part,
                           Range{0, sheet_.rows()}.part(comm.rank(), comm.size()), tick);
    }
  });
  return remarks;
}

Patch::Way Patch::way_for(const Step& step) {
  const Dataset& dataset = step.part->dataset;
  if (step.widens || step.part->mask) return Way::library;
  // A band of chunks is held twice, besides those that are being encoded.
  const bool band_fits = dataset.band() <= fit_count(32 * kMiB, dataset.row_bytes());
  if (dataset.has_filters() && band_fits && can_rewrite_chunks(dataset)) return Way::chunks;
  const bool lies_in_rows = dataset.offset() && !dataset.is_turned() && dataset.has_plain_cells();
  return lies_in_rows && dataset.is_rewritable() ? Way::in_place : Way::library;
}

void Patch::plan_step(Step& step, std::span<const Fills::Target> targets, Remarks& remarks) const {
  const Layout::Part& part = *step.part;
  bool has_integers = false;
  for (const std::size_t i : step.targets) {
    const Fills::Target& target = targets[i];
    const auto refuse = [&](std::string_view why, const std::string& way_out) {
      throw InputError(fmt::format("{}: column {} has gaps, but {}; {}write to a CSV file",
                                   sheet_.label(), cite(sheet_.name_of(target.column)), why,
                                   way_out));
    };
    if (part.characters) refuse("its text is stored end to end, with no room for more", "");
    if (part.mask && !part.mask->is_rewritable())
      refuse("its mask is not stored in the file itself", "");
    if (!sheet_.layout().fields[target.column].codec->is_plain_integer() ||
        target.levels != nullptr)
      continue;
    has_integers = true;
    step.widens |= !target.rounded;
    if (!target.rounded && !part.may_widen) {
      refuse("it can only hold integers", fmt::format("add {} {}, or ", sheet_.flags().round,
                                                      shell_word(sheet_.name_of(target.column))));
    }
  }
  if (!has_integers) return;
  remarks.notes.push_back(fmt::format(
      "The integers of {} {}", part.dataset.path(),
      step.widens
          ? fmt::format("become float64; with {} they would stay integers", sheet_.flags().round)
          : "stay integers"));
}

void Patch::write(const Collectives& comm, const Fills& fills, const Path& /*staged*/,
                  const Path& draft, const Tick& tick) const {
  copy_file(comm, sheet_.files().front(), draft, tick);
  on_root(comm, [&] { apply(draft, fills, tick); });
  for (const Step& step : steps_) {
    if (step.way == Way::chunks) write_chunks(comm, step, fills, draft, tick);
  }
  together(comm, [&] { write_in_place(comm, fills, draft, tick); });
}

std::uint64_t Patch::rows_at_once(Way way, const Fills& fills) const {
  if (std::ranges::count(steps_, way, &Step::way) == 0) return 0;
  std::uint64_t rows = fit_count(32 * kMiB, fills.targets.size() * sizeof(double));
  for (const Step& step : steps_) {
    if (step.way == way) rows = std::min(rows, step.part->dataset.rows_at_once());
  }
  return rows;
}

void Patch::write_chunks(const Collectives& comm, const Step& step, const Fills& fills,
                         const Path& copy, const Tick& tick) const {
  const Dataset& dataset = step.part->dataset;
  const std::uint64_t at_once = rows_at_once(Way::chunks, fills);
  const auto read = [&](Range rows, std::span<std::byte> cells) {
    Elements elements(dataset, rows);
    while (!rows.empty()) {
      const Range some = rows.take(at_once);
      put_fills(step, fills, some, fills.read(some).view(), elements);
    }
    std::ranges::copy(elements.bytes(), cells.begin());
  };
  rewrite_chunks(comm, dataset, {read, dataset.band()}, copy, tick);
}

void Patch::write_in_place(const Collectives& comm, const Fills& fills, const Path& copy,
                           const Tick& tick) const {
  const std::uint64_t at_once = rows_at_once(Way::in_place, fills);
  if (at_once == 0) return;
  SharedFile file(copy, comm.size());
  for (Range rest = Range{0, sheet_.rows()}.part(comm.rank(), comm.size()); !rest.empty();) {
    tick();
    const Range rows = rest.take(at_once);
    const Table block = fills.read(rows);
    for (const Step& step : steps_) {
      if (step.way != Way::in_place) continue;
      const Dataset& dataset = step.part->dataset;
      Elements elements(dataset, rows);
      if (put_fills(step, fills, rows, block.view(), elements))
        file.write(dataset.offset().value() + rows.begin * dataset.row_bytes(), elements.bytes());
    }
  }
  file.sync();
}

bool Patch::put_fills(const Step& step, const Fills& fills, Range rows, TableView block,
                      Elements& elements, std::span<double> wide, Elements* mask) const {
  const auto field_of = [&](std::size_t target) {
    return sheet_.layout().fields[fills.targets[target].column];
  };
  Codec wide_codec = *field_of(step.targets.front()).codec;
  for (std::size_t i = 0; i < wide.size(); ++i)
    wide[i] = wide_codec.number.value().load(elements.at(i));
  wide_codec.number = CellType{};

  bool has_fills = false;
  for (RowNumber row = rows.begin; row < rows.end; ++row) {
    for (const std::size_t target : step.targets) {
      const double fill = block[row - rows.begin][target];
      if (is_gap(fill)) continue;
      const Layout::Field field = field_of(target);
      const std::size_t position = elements.position(row, field.element);
      const Codec& codec = step.widens ? wide_codec : *field.codec;
      std::byte* cell = step.widens ? reinterpret_cast<std::byte*>(&wide[position])
                                    : elements.at(position) + field.offset;
      const bool is_level = fills.targets[target].levels != nullptr;
      if (!(is_level ? codec.store_text(fills.level(target, fill), cell)
                     : codec.store(fill, cell))) {
        throw InputError(
            fmt::format("{}: column {} cannot hold {}, the fill for row {}; write to a CSV file",
                        sheet_.label(), cite(sheet_.name_of(fills.targets[target].column)),
                        is_level ? cite(fills.level(target, fill)) : format_number(fill), row));
      }
      if (mask != nullptr) *mask->at(position) = std::byte{0};
      has_fills = true;
    }
  }
  return has_fills;
}

void Patch::write_rows(const Step& step, const Fills& fills, Range rows, TableView block,
                       hid_t copy, hid_t dataset) const {
  const Layout::Part& part = *step.part;
  Elements elements(part.dataset, rows);
  std::optional<Elements> mask;
  if (part.mask) mask.emplace(*part.mask, rows);
  std::vector<double> wide(step.widens ? elements.size() : 0);
  const bool has_fills =
      put_fills(step, fills, rows, block, elements, wide, mask ? &*mask : nullptr);
  if (step.widens) {
    check(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, part.dataset.space_for(rows),
                   part.dataset.select(rows), H5P_DEFAULT, wide.data()));
  } else if (has_fills || !part.dataset.is_rewritable() || part.dataset.has_filters()) {
    elements.write_to(dataset);
  }
  if (!mask) return;
  Id target(H5Dopen2(copy, part.mask->path().c_str(), h5::within_file()));
  mask->write_to(target);
  target.close();
}

void Patch::apply(const Path& copy, const Fills& fills, const Tick& tick) const {
  Id file = h5::open_file(copy, H5F_ACC_RDWR);
  std::vector<Id> datasets;
  for (const Step& step : steps_) {
    const Dataset& old = step.part->dataset;
    const Codec* widened =
        step.widens ? sheet_.layout().fields[fills.targets[step.targets.front()].column].codec
                    : nullptr;
    datasets.push_back(old.is_rewritable() && !step.widens
                           ? open_to_rewrite(file, old)
                           : replace_dataset(file, old, [&](const std::string& path) {
                               return create_like(file, path, old, widened);
                             }));
    if (step.widens) {
      netcdf::widen_attributes(datasets.back(), *widened);
      matlab::mark_as_double(datasets.back());
    }
    for (const std::size_t target : step.targets) {
      if (!old.is_matrix())
        pandas::mark_index_stale(file, old.path(), sheet_.name_of(fills.targets[target].column));
    }
  }

  const std::uint64_t at_once = rows_at_once(Way::library, fills);
  for (Range rest{0, at_once == 0 ? 0 : sheet_.rows()}; !rest.empty();) {
    tick();
    const Range rows = take_rows(sheet_.band(), rest, at_once);
    const Table block = fills.read(rows);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].way == Way::library)
        write_rows(steps_[i], fills, rows, block.view(), file, datasets[i]);
    }
  }
  for (Id& dataset : datasets) dataset.close();
  file.close();
}

}  // namespace kinfill::io
