#include "learn/mixture.hpp"

#include <cstring>
#include <stdexcept>

namespace kinfill::learn {

void put_lanes(MessageWriter& writer, std::span<const Lanes> lanes) {
  writer.put_array(std::as_bytes(lanes));
}

std::vector<Lanes> get_lanes(MessageReader& reader) {
  const auto bytes = reader.get_array<std::byte>();
  std::vector<Lanes> lanes(bytes.size() / sizeof(Lanes));
  if (lanes.empty()) throw std::out_of_range("not a mixture");
  std::memcpy(lanes.data(), bytes.data(), lanes.size() * sizeof(Lanes));
  return lanes;
}

Mixture::Mixture(MessageReader& reader) {
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count) {
    const Components& part = parts_.emplace_back(Components{
        get_lanes(reader), get_lanes(reader), get_lanes(reader)[0], get_lanes(reader)[0]});
    if (part.means.size() != inputs() || part.precision.size() != triangle(inputs()))
      throw std::out_of_range("not a mixture");
  }
  if (parts_.empty()) throw std::out_of_range("not a mixture");
}

void Mixture::save(MessageWriter& writer) const {
  writer.put(std::uint64_t{parts_.size()});
  for (const Components& part : parts_) {
    put_lanes(writer, part.means);
    put_lanes(writer, part.precision);
    put_lanes(writer, {&part.shares, 1});
    put_lanes(writer, {&part.log_height, 1});
  }
}

double Mixture::squared_slope(std::size_t of, std::size_t against) const {
  double sum = 0;
  for (const Components& part : parts_) {
    for (std::size_t k = 0; k < kLanes; ++k) {
      const double slope = part.precision[entry(of, against)][k] / part.precision[entry(of, of)][k];
      sum += part.shares[k] * slope * slope;
    }
  }
  return sum;
}

}  // namespace kinfill::learn
