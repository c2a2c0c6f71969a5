#include "learn/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "core/select.hpp"

namespace kinfill::learn {
namespace {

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

}  // namespace

Mixture::Mixture(Rows<const float> rows, const Settings& settings, Random random,
                 const Kernels& kernels, const std::function<void()>& tick)
    : parts_(settings.parts) {
  const std::vector<std::uint32_t> order = shuffled(rows.rows, random);
  std::size_t taken = 0;
  const auto next_row = [&] { return rows[order[taken++ % order.size()]]; };

  for (Components& part : parts_) {
    part.means.resize(rows.columns);
    part.precision.resize(triangle(rows.columns));
    for (std::size_t k = 0; k < kLanes; ++k) {
      const std::span<const float> row = next_row();
      for (std::size_t j = 0; j < row.size(); ++j) {
        part.means[j][k] = std::isnan(row[j]) ? 0 : row[j];
        part.precision[triangle(j) + j][k] = 1;
      }
    }
  }

  Posterior posterior;
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    std::vector<Moments> moments(parts_.size(), Moments(rows.columns));
    const std::size_t count = pass + 2 < kPasses ? settings.batch_rows : settings.final_rows;
    for (std::size_t i = 0; i < std::min(count, rows.rows); ++i) {
      if (i % 256 == 0) tick();
      kernels.condition(parts_, next_row(), posterior);
      kernels.accumulate(posterior, moments);
    }
    kernels.maximise(moments, settings.prior, parts_);
  }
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
