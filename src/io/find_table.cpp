#include "io/find_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "io/retarget.hpp"
#include "kinfill/error.hpp"

namespace kinfill::io {
namespace {

using h5::check;
using h5::Id;

constexpr std::size_t kMostListed = 20;
constexpr int kMostExternalHops = 4;

struct Entry {
  std::string path;
  std::string shape;
  std::string objection;  ///< Empty for a table.
};

std::string objection_to(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_INTEGER) return "holds integers";
  if (kind != H5T_FLOAT) return "does not hold plain numbers";
  for (const hid_t ieee : {H5T_IEEE_F64LE, H5T_IEEE_F64BE, H5T_IEEE_F32LE, H5T_IEEE_F32BE}) {
    if (H5Tequal(type, ieee) > 0) return {};
  }
  return fmt::format("holds {}-bit floats", 8 * H5Tget_size(type));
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
                                       : "is a link whose target is absent"};
  }
  const Id object(opened);
  if (H5Iget_type(object) != H5I_DATASET) return {path, {}, "is not a dataset"};

  const Id space(H5Dget_space(object));
  std::vector<hsize_t> extent(static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space))));
  check(H5Sget_simple_extent_dims(space, extent.data(), nullptr));
  return {path, fmt::format("{}", fmt::join(extent, " x ")),
          extent.size() == 2 ? objection_to(Id(H5Dget_type(object)))
                             : fmt::format("is {}-D", extent.size())};
}

/// Describes every dataset below a group, and those that external links lead to. A soft link, or a
/// second hard one, is only another name for one of them.
void survey(hid_t file, const std::string& group, int hops, std::vector<Entry>& entries) {
  std::set<hobj_ref_t> seen;
  for (const auto& [path, type] : h5::links_below(file, group)) {
    if (type == H5L_TYPE_SOFT) continue;
    Entry entry = describe(file, path);
    if (type == H5L_TYPE_HARD && entry.objection.empty() &&
        !seen.insert(reference_to(file, path)).second) {
      continue;
    }
    if (entry.objection != "is not a dataset") {
      entries.push_back(std::move(entry));
    } else if (type == H5L_TYPE_EXTERNAL && hops < kMostExternalHops) {
      survey(file, entry.path + "/", hops + 1, entries);
    }
  }
}

std::string list(const std::vector<Entry>& entries) {
  std::string text;
  for (const Entry& entry : std::span(entries).first(std::min(entries.size(), kMostListed))) {
    text += fmt::format("\n  {} {}", entry.path,
                        entry.objection.empty() ? "(" + entry.shape + ")" : entry.objection);
  }
  if (entries.size() > kMostListed) {
    text += fmt::format("\n  and {} more", entries.size() - kMostListed);
  }
  return text;
}

}  // namespace

std::string find_table(hid_t file, const std::string& wanted, std::string_view option) {
  std::string problem;
  if (!wanted.empty()) {
    const Entry entry = describe(file, wanted.starts_with('/') ? wanted : "/" + wanted);
    if (entry.objection.empty()) return entry.path;
    problem = fmt::format("{} {}; ", entry.path, entry.objection);
  }

  std::vector<Entry> entries;
  survey(file, "/", 0, entries);
  std::vector<Entry> tables;
  std::ranges::copy_if(entries, std::back_inserter(tables),
                       [](const Entry& entry) { return entry.objection.empty(); });
  if (wanted.empty() && tables.size() == 1) return tables.front().path;

  const std::string name = h5::file_of(file).string();
  if (tables.empty()) {
    throw InputError(fmt::format("{}: {}the file has no 2-D dataset of float64 or float32{}", name,
                                 problem, list(entries)));
  }
  throw InputError(
      fmt::format("{}: {}choose the table with {}:{}", name, problem, option, list(tables)));
}

}  // namespace kinfill::io
