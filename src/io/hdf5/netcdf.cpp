#include "io/hdf5/netcdf.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/hdf5/attribute.hpp"
#include "io/number.hpp"

namespace kinfill::io {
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
/// float that is wider than the stored type is in unpacked units instead.
bool is_unpacked(const Stated& number, const Codec& codec) {
  const CellType& cell = codec.number.value();
  return codec.is_packed() && number.type.form == CellType::kReal &&
         (cell.form != CellType::kReal || number.type.size > cell.size);
}

/// In stored units. A cell that was meant to equal a bound always lies within it.
Interval valid_range(hid_t dataset, const Codec& codec, bool may_unpack) {
  std::vector<Stated> lows = stated_in(dataset, "valid_min");
  std::vector<Stated> highs = stated_in(dataset, "valid_max");
  if (const auto both = stated_in(dataset, "valid_range"); both.size() == 2) {
    lows = {both[0]};
    highs = {both[1]};
  }
  Interval range;
  for (const auto& [bounds, is_low] : {std::pair{&lows, true}, {&highs, false}}) {
    if (bounds->empty()) continue;
    const Stated& bound = bounds->front();
    const bool unpacked = may_unpack && is_unpacked(bound, codec);
    const auto stored = [&](double value) {
      if (unpacked) return codec.nearest_raw((value - codec.offset) / codec.scale);
      return codec.number->form == CellType::kReal ? codec.nearest_raw(value) : value;
    };
    if (is_low != (unpacked && codec.scale < 0)) {
      range.lowest = std::min(stored(bound.value), stored(bound.meant()));
    } else {
      range.highest = std::max(stored(bound.value), stored(bound.meant()));
    }
  }
  return range;
}

/// Whether the type, signed or not, has any value within the range.
bool is_within_reach(const Interval& range, const CellType& type) {
  return type.form == CellType::kReal ||
         (range.lowest < value_count(type) && range.highest >= -value_count(type) / 2);
}

/// netCDF-3 had no unsigned types, so a range that only an unsigned byte or short can span stands
/// for one. The upper bound is either of a wider type, or has wrapped round to below zero.
bool implies_unsigned(const Interval& range, const CellType& type) {
  if (type.size > 2 || range.highest == kInfinity) return false;
  const bool beyond_signed = range.highest >= value_count(type) / 2;
  if (range.lowest == -kInfinity) return type.size == 1 && beyond_signed;
  return range.lowest >= 0 &&
         (range.highest < 0 ||
          (beyond_signed && (type.size == 1 || range.highest < value_count(type))));
}

/// The markers of gaps, as stored, in the order _FillValue and then missing_value.
std::vector<double> gap_values(hid_t file, hid_t dataset, const Codec& codec) {
  const CellType& cell = codec.number.value();
  const bool is_netcdf = H5Aexists(file, "_NCProperties") > 0 ||
                         H5Aexists(file, "_nc3_strict") > 0 ||
                         H5Aexists(dataset, "_Netcdf4Coordinates") > 0;
  std::vector<double> values;
  if (is_netcdf && numbers_attribute(dataset, "_FillValue").empty()) values = default_fill(cell);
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

void follow_netcdf_attributes(hid_t file, hid_t dataset, Codec& codec) {
  if (!codec.number) return;
  for (const auto& [name, setting] :
       {std::pair{"scale_factor", &codec.scale}, {"add_offset", &codec.offset}}) {
    const std::vector<double> values = numbers_attribute(dataset, name);
    if (!values.empty() && std::isfinite(values.front())) *setting = values.front();
  }
  if (codec.scale == 0) throw h5::Error("its scale_factor is 0");

  CellType& cell = *codec.number;
  codec.gap_values = gap_values(file, dataset, codec);
  Interval range = valid_range(dataset, codec, true);
  if (!is_within_reach(range, cell)) range = valid_range(dataset, codec, false);

  const std::string declared = text_attribute(dataset, "_Unsigned");
  if (cell.form == CellType::kSigned &&
      (declared.empty() ? implies_unsigned(range, cell) : equal_but_for_case(declared, "true"))) {
    const auto recast = [&](double& value) {
      if (value < 0 && cell.holds(value)) value += value_count(cell);
    };
    std::ranges::for_each(codec.gap_values, recast);
    recast(range.highest);
    // A lower bound that would pass the upper one was not wrapped, but lies below every cell.
    if (range.lowest + value_count(cell) <= range.highest) recast(range.lowest);
    cell.form = CellType::kUnsigned;
  }
  if (range.lowest > range.highest)
    throw h5::Error("its valid range is empty, so every cell would be a gap; mend that attribute");
  codec.lowest = range.lowest;
  codec.highest = range.highest;
}

}  // namespace kinfill::io
