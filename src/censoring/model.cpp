#include "censoring/model.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/share_out.hpp"
#include "core/strips.hpp"

namespace kinfill::censoring {

std::size_t Model::sample_rows(std::size_t columns) {
  return std::clamp<std::size_t>(fit_count(1 << 18, columns), 32, 4096);
}

Model::Model(const Collectives& comm, TableView sample, TableView bounds,
             std::span<const std::uint32_t> usable, std::span<const Column> columns) {
  constexpr std::size_t kWidest = 48;
  std::vector strips = cut_into_strips(usable, kWidest);
  std::erase_if(strips, [&](const auto& strip) {
    return std::ranges::none_of(strip, [&](std::uint32_t j) { return columns[j].is_censored; });
  });
  strips_ = share_out<Strip>(comm, strips.size(), [&](std::size_t s) {
    return Strip(sample, bounds, strips[s], columns);
  });
}

Model::Model(std::size_t columns, MessageReader& reader) {
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count) {
    if (strips_.emplace_back(reader).last_column() >= columns)
      throw std::out_of_range("not a model of these columns");
  }
}

void Model::save(MessageWriter& writer) const {
  writer.put(std::uint64_t{strips_.size()});
  for (const Strip& strip : strips_) strip.save(writer);
}

void Model::fill(TableSpan rows, std::span<const RowNumber> numbers, TableView bounds,
                 std::span<const std::uint32_t> places, const Pick& pick) const {
  parallel_pieces(rows.rows, fit_count(1 << 12, rows.columns), [&](Range some) {
    Strip::Scratch scratch;
    for (std::size_t i = some.begin; i < some.end; ++i) {
      for (const Strip& strip : strips_)
        strip.fill(rows[i], numbers[i], bounds[i], places, pick, scratch);
    }
  });
}

}  // namespace kinfill::censoring
