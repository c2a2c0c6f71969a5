#include "io/hdf5/read/find_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "io/hdf5/conventions/anndata.hpp"
#include "io/hdf5/conventions/matlab.hpp"
#include "io/hdf5/conventions/netcdf.hpp"
#include "io/hdf5/conventions/pandas.hpp"
#include "io/hdf5/conventions/vaex.hpp"
#include "io/hdf5/wrapper/cell_type.hpp"
#include "io/hdf5/wrapper/retarget.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using h5::Id;

constexpr std::size_t kMostListed = 20;
constexpr int kMostExternalHops = 4;
constexpr std::string_view kPlainGroup = "is a group with no table in it";

bool is_group(hid_t file, const std::string& path) {
  return h5::exists(file, path) && H5Iget_type(h5::open_object(file, path)) == H5I_GROUP;
}

Entry describe_dataset(hid_t dataset, const std::string& path) {
  std::vector<hsize_t> extent = h5::extent_of(dataset);
  if (matlab::owns(dataset)) std::ranges::reverse(extent);
  const Id type(H5Dget_type(dataset));
  const std::string shape = fmt::format("{}", fmt::join(extent, " x "));
  if (H5Tget_class(type) == H5T_COMPOUND && extent.size() == 1) return {path, shape + " records"};
  if (extent.size() != 2)
    return {path, shape, fmt::format("is {}-D", extent.size()), extent.size() > 2};
  if (CellType::of(type) && !matlab::is_text(dataset) && !matlab::is_object(dataset))
    return {path, shape};
  if (H5Tget_class(type) != H5T_FLOAT) return {path, shape, "does not hold plain numbers"};
  return {path, shape, fmt::format("holds {}-bit floats", 8 * H5Tget_size(type)), true};
}

Entry describe(hid_t file, const std::string& path) {
  const hid_t opened = H5Oopen(file, path.c_str(), H5P_DEFAULT);
  if (opened < 0) {
    H5L_info_t link{};
    if (H5Lget_info(file, path.c_str(), &link, H5P_DEFAULT) < 0)
      return {path, {}, "does not exist"};
    return {path,
            {},
            link.type == H5L_TYPE_HARD ? "is damaged, or in too new a format"
                                       : "is a link whose target is absent",
            true};
  }
  const Id object(opened);
  if (H5Iget_type(object) == H5I_DATASET) return describe_dataset(object, path);
  if (anndata::is_sparse(object) || matlab::is_sparse(object)) {
    return {path,
            {},
            "is a sparse matrix, whose absent cells are zeros and not gaps; store it dense",
            true};
  }
  if (pandas::is_fixed_frame(object)) return {path, "a pandas frame"};
  return {path, {}, std::string(kPlainGroup)};
}

/// The group as a table, if it has two or more columns of numbers.
std::optional<Entry> describe_columns(hid_t file, const std::string& path) {
  const std::vector<ColumnDataset> found = column_datasets(file, path == "/" ? "" : path);
  const std::vector<bool> members = table_members(found);
  std::size_t numbers = 0;
  std::uint64_t rows = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    numbers += members[i] && found[i].is_number ? 1 : 0;
    if (members[i]) rows = found[i].rows;
  }
  if (numbers < 2) return {};
  return Entry{path, fmt::format("{} x {}, a dataset for each column", rows,
                                 std::ranges::count(members, true))};
}

/// netCDF keeps the edges of a coordinate's cells in a matrix, which the coordinate names.
void mark_bounds(hid_t file, std::vector<Entry>& entries) {
  std::set<std::string> bounds;
  for (const Entry& entry : entries) {
    if (!h5::exists(file, entry.path)) continue;
    const std::string name = netcdf::bounds_of(h5::open_object(file, entry.path));
    if (!name.empty()) bounds.insert((Path(entry.path).parent_path() / name).string());
  }
  for (Entry& entry : entries) {
    if (bounds.contains(entry.path))
      entry = {entry.path, entry.shape, "holds a coordinate's bounds"};
  }
}

/// Describes everything below a group, and what external links lead to. A soft link, or a second
/// hard one, is only another name for one of them.
void survey(hid_t file, const std::string& group, int hops, std::vector<Entry>& entries) {
  std::set<hobj_ref_t> seen;
  std::string whole;  // The last group whose members are only parts of it.
  for (const auto& [path, type] : h5::links_below(file, group)) {
    if (type == H5L_TYPE_SOFT || matlab::is_internal(path) || pandas::is_internal(path) ||
        (!whole.empty() && path.starts_with(whole)))
      continue;
    Entry entry = describe(file, path);
    if (type == H5L_TYPE_HARD && entry.objection.empty() &&
        !seen.insert(reference_to(file, path)).second)
      continue;
    const bool is_plain = entry.objection == kPlainGroup;
    // MATLAB has no lists, so a vector is a column and a scalar is nothing.
    if (entry.objection.empty() &&
        (entry.shape.starts_with("1 x ") || entry.shape.ends_with(" x 1")) &&
        matlab::owns(h5::open_object(file, path))) {
      entry.objection = "is a vector";
    }
    entries.push_back(std::move(entry));
    if (!is_plain) whole = path + "/";
    if (is_plain && type == H5L_TYPE_EXTERNAL && hops < kMostExternalHops)
      survey(file, path + "/", hops + 1, entries);
  }
}

std::vector<Entry> entries_below(hid_t file, const std::string& group, bool with_groups = false) {
  std::vector<Entry> entries{{group, {}, std::string(kPlainGroup)}};
  survey(file, group == "/" ? group : group + "/", 0, entries);
  mark_bounds(file, entries);
  if (with_groups ||
      std::ranges::none_of(entries, [](const Entry& entry) { return entry.objection.empty(); })) {
    for (Entry& entry : entries) {
      if (entry.objection == kPlainGroup)
        entry = describe_columns(file, entry.path).value_or(entry);
    }
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.objection == kPlainGroup; });
  return entries;
}

std::string list(const std::vector<Entry>& entries) {
  std::string text;
  for (const Entry& entry : std::span(entries).first(std::min(entries.size(), kMostListed)))
    text += "\n  " + entry.text();
  if (entries.size() > kMostListed)
    text += fmt::format("\n  and {} more", entries.size() - kMostListed);
  return text;
}

const Entry* only_table(std::span<const Entry> entries) {
  const auto counts = [](const Entry& entry) { return entry.objection.empty() || entry.is_bulky; };
  return std::ranges::count_if(entries, counts) == 1 ? &*std::ranges::find_if(entries, counts)
                                                     : nullptr;
}

}  // namespace

std::vector<ColumnDataset> column_datasets(hid_t file, const std::string& group) {
  std::vector<const char*> cell_members(vaex::kCellMembers.begin(), vaex::kCellMembers.end());
  std::ranges::copy(anndata::kCellMembers, std::back_inserter(cell_members));
  std::vector<ColumnDataset> found;
  for (const std::string& name :
       h5::members_of(Id(H5Gopen2(file, (group + "/").c_str(), H5P_DEFAULT)))) {
    ColumnDataset column{name, fmt::format("{}/{}", group, name)};
    if (is_group(file, column.values)) {
      for (const char* inner : cell_members) {
        if (column.in_own_group || !h5::exists(file, column.values + inner)) continue;
        column.values += inner;
        column.in_own_group = true;
      }
    }
    if (!h5::exists(file, column.values)) continue;
    const Id object = h5::open_object(file, column.values);
    if (H5Iget_type(object) != H5I_DATASET || netcdf::is_bare_dimension(object)) continue;
    const std::vector<hsize_t> extent = h5::extent_of(object);
    if (extent.empty() || extent.size() > 2 ||
        (extent.size() == 2 && extent[0] != 1 && extent[1] != 1))
      continue;
    column.turned = extent.size() == 2 && extent[0] == 1;
    const bool is_text =
        column.in_own_group && vaex::characters_of(file, h5::parent_of(column.values));
    column.rows = extent[column.turned ? 1 : 0] - (is_text && extent[0] > 0 ? 1 : 0);
    column.is_number =
        !is_text && CellType::of(Id(H5Dget_type(object))) && !matlab::is_text(object);
    column.axis = netcdf::axis_of(file, column.values);
    found.push_back(std::move(column));
  }
  return found;
}

std::vector<bool> table_members(std::span<const ColumnDataset> columns) {
  const auto key = [](const ColumnDataset& column) {
    return std::pair(column.axis == 0 ? column.rows : 0, column.axis);
  };
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t, std::greater<>> counts;
  for (const ColumnDataset& column : columns)
    counts[key(column)] += column.is_number && column.rows > 1 ? 1 : 0;
  const auto usual =
      std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  std::vector<bool> members;
  for (const ColumnDataset& column : columns)
    members.push_back(usual->second > 0 && key(column) == usual->first);
  return members;
}

std::vector<Entry> list_entries(hid_t file, bool with_groups) {
  return entries_below(file, "/", with_groups);
}

const Entry* default_entry(hid_t file, std::span<const Entry> entries) {
  const std::string main = anndata::main_matrix(file);
  const auto found = std::ranges::find(entries, main, &Entry::path);
  return found != entries.end() ? &*found : only_table(entries);
}

std::string find_table(hid_t file, const std::string& wanted, std::string_view option) {
  const std::vector<Entry> entries = wanted.empty() ? list_entries(file) : std::vector<Entry>{};
  std::optional<Entry> chosen;
  if (!wanted.empty()) {
    std::string path = wanted.starts_with('/') ? wanted : "/" + wanted;
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    chosen = describe(file, path);
    if (chosen->objection == kPlainGroup) {
      const std::vector<Entry> below = entries_below(file, path);
      if (const Entry* only = only_table(below)) chosen = *only;
      if (auto columns = describe_columns(file, path)) chosen = std::move(columns);
    }
  } else if (const Entry* entry = default_entry(file, entries)) {
    chosen = *entry;
  }
  if (chosen && chosen->objection.empty()) return chosen->path;

  std::vector<Entry> choices = wanted.empty() ? entries : list_entries(file);
  const std::string start =
      fmt::format("{}: {}", h5::file_of(file).string(), chosen ? chosen->text() + "; " : "");
  if (chosen)
    std::erase_if(choices, [&](const Entry& entry) { return entry.path == chosen->path; });
  if (std::ranges::none_of(choices, [](const Entry& entry) { return entry.objection.empty(); })) {
    throw InputError(fmt::format("{}the file has no table of numbers{}", start, list(choices)));
  }
  std::erase_if(choices,
                [](const Entry& entry) { return !entry.objection.empty() && !entry.is_bulky; });
  throw InputError(fmt::format("{}choose the table with {}:{}", start, option, list(choices)));
}

}  // namespace kinfill::io
