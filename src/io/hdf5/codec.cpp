#include "io/hdf5/codec.hpp"

#include <array>
#include <cmath>

#include "io/number.hpp"

namespace kinfill::io {
namespace {

/// The names of an enumeration, unless it is h5py's boolean or its numbers are not small.
std::optional<std::vector<std::string>> names_in(hid_t type, const CellType& cell) {
  std::vector<std::string> names;
  for (unsigned i = 0; i < static_cast<unsigned>(H5Tget_nmembers(type)); ++i) {
    std::array<std::byte, sizeof(std::uint64_t)> value{};
    h5::check(H5Tget_member_value(type, i, value.data()));
    const double number = cell.load(value.data());
    if (number < 0 || number > 0xFFFF) return {};
    names.resize(std::max(names.size(), static_cast<std::size_t>(number) + 1));
    names[static_cast<std::size_t>(number)] = h5::member_name(type, i);
  }
  return names == std::vector<std::string>{"FALSE", "TRUE"} ? std::nullopt : std::optional(names);
}

}  // namespace

Codec::Codec(hid_t type) : number(CellType::of(type)) {
  if (H5Tget_class(type) == H5T_STRING) text.emplace(type);
  if (H5Tget_class(type) == H5T_ENUM && number) names = names_in(type, *number);
}

Kind Codec::kind() const {
  if (!number && !text) return Kind::other;
  return text || names || is_opaque ? Kind::text : Kind::number;
}

bool Codec::is_plain_float() const {
  return kind() == Kind::number && number->form == CellType::kReal && !is_packed() &&
         gap_values.empty() && lowest == -kInfinity && highest == kInfinity;
}

bool Codec::only_rounds_to_gap(const std::byte* cell) const {
  if (exact_gap_values.empty() || !number.value().is_beyond_doubles(cell)) return false;
  const double raw = number->load(cell);
  return raw >= lowest && raw <= highest &&
         std::ranges::count(exact_gap_values, number->load_bits(cell)) == 0;
}

bool Codec::is_out_of_range(const std::byte* cell) const {
  if (!number || (lowest == -kInfinity && highest == kInfinity)) return false;
  const double raw = number->load(cell);
  return (raw < lowest || raw > highest) && std::ranges::count(gap_values, raw) == 0;
}

std::string Codec::load_text(const std::byte* cell) const {
  if (text) return text->load(cell) == gap_text ? "" : std::string(text->load(cell));
  const double value = number ? load(cell) : kGap;
  if (is_gap(value)) return {};
  if (!names) return is_packed() ? format_number(value) : number->load_text(cell);
  return value >= 0 && value < static_cast<double>(names->size())
             ? (*names)[static_cast<std::size_t>(value)]
             : "";
}

double Codec::nearest_raw(double raw) const {
  if (number.value().form != CellType::kReal) return std::nearbyint(raw);
  return number->size == sizeof(float) && number->holds(raw) ? static_cast<float>(raw) : raw;
}

double Codec::as_stored(double value) const {
  const double raw = (value - offset) / scale;
  constexpr double kSlack = 0.01;  // A scale in float32 is a little off.
  if (number.value().form != CellType::kReal &&
      !(is_packed() && std::abs(raw - nearest_raw(raw)) < kSlack))
    return value;
  return is_packed() ? nearest_raw(raw) * scale + offset : nearest_raw(raw);
}

bool Codec::store(double value, std::byte* cell) const {
  const double exact = is_packed() ? (value - offset) / scale : value;
  double raw = nearest_raw(exact);
  // A fill that lands on the value for a gap steps off it.
  if (std::ranges::count(gap_values, raw) > 0) {
    const double step =
        number.value().form == CellType::kReal ? std::max(std::abs(raw), 1e-30) * 0x1p-23 : 1;
    raw = nearest_raw(raw + (exact < raw ? -step : step));
  }
  if (!number.value().holds(raw) || !is_valid(raw)) return false;
  number->store(raw, cell);
  return true;
}

bool Codec::store_text(const std::string& level, std::byte* cell) const {
  if (text) return text->holds(level) && (text->store(level, cell), true);
  if (names) {
    const auto found = std::ranges::find(*names, level);
    return found != names->end() && store(static_cast<double>(found - names->begin()), cell);
  }
  const std::optional<double> value = parse_number(level);
  const bool exact =
      value && !is_beyond_doubles(level) && (!is_plain_integer() || *value == std::floor(*value));
  return exact && store(*value, cell);
}

}  // namespace kinfill::io
