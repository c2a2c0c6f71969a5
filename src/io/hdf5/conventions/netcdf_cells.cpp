#include "io/hdf5/conventions/netcdf_cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "io/hdf5/wrapper/attribute.hpp"
#include "io/number.hpp"

namespace kinfill::io::netcdf {
namespace {

/// One of an attribute's numbers.
struct Stated {
  double value;
  CellType type;

  /// The value that its author meant: 0.1 for the float32 0.100000001.
  [[nodiscard]] double meant() const {
    if (type.form != CellType::kReal || type.size != sizeof(float)) return value;
    return parse_number(fmt::format("{}", static_cast<float>(value))).value_or(value);
  }
};

struct Interval {
  double lowest = -kInfinity;
  double highest = kInfinity;

  bool operator==(const Interval&) const = default;
};

/// Leaves out any NaN.
std::vector<Stated> stated_in(hid_t dataset, const char* name) {
  std::vector<Stated> numbers;
  for (const double value : numbers_attribute(dataset, name)) {
    if (is_gap(value)) continue;
    numbers.push_back({value, CellType::of(Attribute(dataset, name).type()).value_or(CellType{})});
  }
  return numbers;
}

/// How many values an integer of this type can take.
double value_count(const CellType& type) { return std::ldexp(1, static_cast<int>(8 * type.size)); }

/// What netCDF leaves in cells that were never written. Its guide exempts bytes, whose every value
/// may be in use.
std::vector<double> default_fill(const CellType& type) {
  if (type.size == 1) return {};
  if (type.form == CellType::kReal) return {0x1.Ep122};
  return {type.form == CellType::kSigned ? 1 - value_count(type) / 2 : value_count(type) - 1};
}

/// The guide wants attributes in stored units. By long custom, and in Unidata's own readers, a
/// float on packed integers, or a wider one on packed floats, is in unpacked units instead.
bool is_unpacked(const Stated& number, const Codec& codec) {
  const CellType& cell = codec.number.value();
  return codec.is_packed() && number.type.form == CellType::kReal &&
         (cell.form != CellType::kReal || number.type.size > cell.size);
}

/// The bounds of the valid range, as the attributes state them.
struct Bounds {
  std::optional<Stated> low;
  std::optional<Stated> high;

  explicit Bounds(hid_t dataset) {
    for (const Stated& number : stated_in(dataset, "valid_min")) low = number;
    for (const Stated& number : stated_in(dataset, "valid_max")) high = number;
    if (const auto both = stated_in(dataset, "valid_range"); both.size() == 2) {
      low = both[0];
      high = both[1];
    }
  }

  /// A cell that was meant to equal a bound always lies within the result.
  [[nodiscard]] Interval in_stored_units(const Codec& codec, bool may_unpack) const {
    Interval range;
    for (const auto& [bound, is_low] : {std::pair{low, true}, {high, false}}) {
      if (!bound) continue;
      const bool unpacked = may_unpack && is_unpacked(*bound, codec);
      const auto stored = [&](double value) {
        if (unpacked) return codec.nearest_raw((value - codec.offset) / codec.scale);
        return codec.number->form == CellType::kReal ? codec.nearest_raw(value) : value;
      };
      if (is_low != (unpacked && codec.scale < 0)) {
        range.lowest = std::min(stored(bound->value), stored(bound->meant()));
      } else {
        range.highest = std::max(stored(bound->value), stored(bound->meant()));
      }
    }
    return range;
  }
};

bool can_hold(const CellType& type, const Interval& range) {
  return (range.lowest == -kInfinity || type.holds(range.lowest)) &&
         (range.highest == kInfinity || type.holds(range.highest));
}

/// netCDF-3 had no unsigned types, so a range that only an unsigned byte or short can span stands
/// for one. A range that was unpacked may only be generous, so it counts for less.
bool implies_unsigned(const Interval& range, const CellType& type, bool was_unpacked) {
  if (type.size > 2 || range.highest == kInfinity) return false;
  const bool above_signed = range.highest >= value_count(type) / 2;
  const bool spans_unsigned =
      range.lowest >= 0 && above_signed && range.highest < value_count(type);
  if (type.size == 2) return spans_unsigned && !was_unpacked;
  if (was_unpacked) return spans_unsigned;
  const bool has_wrapped = range.lowest >= 0 && range.highest < 0;
  return has_wrapped || (above_signed && (range.lowest >= 0 || range.lowest == -kInfinity));
}

bool has_default_fill(hid_t file, hid_t dataset) {
  const bool is_netcdf = H5Aexists(file, "_NCProperties") > 0 ||
                         H5Aexists(file, "_nc3_strict") > 0 ||
                         H5Aexists(dataset, "_Netcdf4Coordinates") > 0;
  return is_netcdf && numbers_attribute(dataset, "_FillValue").empty();
}

/// The markers of gaps with every digit, for integers of 64 bits.
std::vector<std::uint64_t> exact_gap_values(hid_t file, hid_t dataset, const CellType& cell) {
  if (cell.form == CellType::kReal || cell.size < sizeof(std::uint64_t)) return {};
  const bool has_sign = cell.form == CellType::kSigned;
  std::vector<std::uint64_t> values;
  if (has_default_fill(file, dataset))
    values.push_back(has_sign ? (std::uint64_t{1} << 63) + 2 : ~std::uint64_t{1});
  for (const char* name : {"_FillValue", "missing_value"}) {
    const std::size_t count = numbers_attribute(dataset, name).size();
    if (count == 0) continue;
    values.resize(values.size() + count);
    h5::check(H5Aread(h5::Id(H5Aopen(dataset, name, H5P_DEFAULT)),
                      has_sign ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64,
                      &values[values.size() - count]));
  }
  return values;
}

/// The markers of gaps, as stored, in the order _FillValue and then missing_value.
std::vector<double> gap_values(hid_t file, hid_t dataset, const Codec& codec) {
  const CellType& cell = codec.number.value();
  std::vector<double> values;
  if (has_default_fill(file, dataset)) values = default_fill(cell);
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const Stated& marker : stated_in(dataset, name)) {
      values.push_back(cell.form == CellType::kReal ? codec.nearest_raw(marker.value)
                                                    : marker.value);
      if (cell.form == CellType::kReal && cell.size > marker.type.size)
        values.push_back(marker.meant());
      // A marker that no cell can hold as it stands must be in unpacked units.
      if (is_unpacked(marker, codec) && !cell.holds(marker.value))
        values.push_back(codec.nearest_raw((marker.meant() - codec.offset) / codec.scale));
    }
  }
  return values;
}

}  // namespace

void follow_attributes(hid_t file, hid_t dataset, Codec& codec) {
  if (!codec.number) return;
  for (const auto& [name, setting] :
       {std::pair{"scale_factor", &codec.scale}, {"add_offset", &codec.offset}}) {
    const std::vector<double> values = numbers_attribute(dataset, name);
    if (!values.empty() && std::isfinite(values.front())) *setting = values.front();
  }
  if (codec.scale == 0) throw h5::Error("its scale_factor is 0");

  CellType& cell = *codec.number;
  codec.gap_values = gap_values(file, dataset, codec);
  codec.exact_gap_values = exact_gap_values(file, dataset, cell);
  const Bounds bounds(dataset);
  const Interval as_stated = bounds.in_stored_units(codec, false);
  Interval range = bounds.in_stored_units(codec, true);
  const bool was_unpacked = range != as_stated;

  const std::string declared = text_attribute(dataset, "_Unsigned");
  if (cell.form == CellType::kSigned &&
      (declared.empty() ? implies_unsigned(range, cell, was_unpacked)
                        : equal_but_for_case(declared, "true"))) {
    const auto recast = [&](double& value) {
      if (value < 0 && cell.holds(value)) value += value_count(cell);
    };
    std::ranges::for_each(codec.gap_values, recast);
    recast(range.highest);
    // A lower bound that would pass the upper one was not wrapped, but lies below every cell.
    if (range.lowest + value_count(cell) <= range.highest) recast(range.lowest);
    cell.form = CellType::kUnsigned;
  }
  // Where the bounds suit the stored type no better for being unpacked, their units are in doubt,
  // and a cell that is valid in either is kept.
  if (was_unpacked && can_hold(cell, as_stated) &&
      (cell.form == CellType::kReal || !can_hold(cell, range))) {
    range = {std::min(range.lowest, as_stated.lowest), std::max(range.highest, as_stated.highest)};
  }
  const double nearest_zero = std::clamp(0.0, std::min(range.lowest, range.highest), range.highest);
  if (range.lowest > range.highest || !cell.holds(std::trunc(nearest_zero))) {
    throw h5::Error(
        "its valid range is empty, so every cell would be a gap; mend that attribute, or add "
        "_Unsigned if the numbers have no sign");
  }
  codec.lowest = range.lowest;
  codec.highest = range.highest;
}

void widen_attributes(hid_t dataset, const Codec& codec) {
  const auto put = [&](const char* name, std::span<const double> values) {
    put_attribute(dataset, name, H5T_NATIVE_DOUBLE, values.data(), values.size());
  };
  const auto has = [&](const char* name) { return H5Aexists(dataset, name) > 0; };
  const std::span<const double> gaps = codec.gap_values;
  const std::size_t listed =
      std::min(gaps.size(), numbers_attribute(dataset, "missing_value").size());
  if (listed > 0) put("missing_value", gaps.last(listed));
  if (gaps.size() > listed) put("_FillValue", gaps.first(1));
  if (has("valid_min")) put("valid_min", {&codec.lowest, 1});
  if (has("valid_max")) put("valid_max", {&codec.highest, 1});
  if (has("valid_range")) put("valid_range", std::array{codec.lowest, codec.highest});
  if (has("_Unsigned")) h5::check(H5Adelete(dataset, "_Unsigned"));
}

}  // namespace kinfill::io::netcdf
