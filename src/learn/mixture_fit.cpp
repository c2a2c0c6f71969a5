#include "learn/mixture_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/share_out.hpp"

namespace kinfill::learn {
namespace {

/// The moments of some rows, for each part of a mixture.
struct StripSums {
  StripSums(std::size_t count, std::size_t inputs) : parts(count, Moments(inputs)) {}
  explicit StripSums(MessageReader& reader) : parts(reader.get<std::uint64_t>(), Moments(0)) {
    for (Moments& part : parts) {
      part.rows = get_lanes(reader)[0];
      part.sums = get_lanes(reader);
      part.products = get_lanes(reader);
    }
  }

  void save(MessageWriter& writer) const {
    writer.put(std::uint64_t{parts.size()});
    for (const Moments& part : parts) {
      put_lanes(writer, {&part.rows, 1});
      put_lanes(writer, part.sums);
      put_lanes(writer, part.products);
    }
  }

  void add(const StripSums& other) {
    const auto add_lanes = [](std::span<Lanes> to, std::span<const Lanes> from) {
      for (std::size_t i = 0; i < to.size() * kLanes; ++i)
        lane(to.data(), i) += lane(from.data(), i);
    };
    for (std::size_t p = 0; p < parts.size(); ++p) {
      add_lanes({&parts[p].rows, 1}, {&other.parts[p].rows, 1});
      add_lanes(parts[p].sums, other.parts[p].sums);
      add_lanes(parts[p].products, other.parts[p].products);
    }
  }

  std::vector<Moments> parts;
};

/// A task's rows, in its order.
class ShuffledRows {
 public:
  explicit ShuffledRows(const MixtureTask& task) : rows_(task.rows), order_(task.order) {}

  /// The places of the next `count`.
  Range take(std::size_t count) { return rest_.take(count); }
  [[nodiscard]] std::span<const float> operator[](std::size_t place) const {
    return rows_[order_[place % order_.size()]];
  }

 private:
  Rows<const float> rows_;
  std::span<const std::uint32_t> order_;
  Range rest_{0, UINT64_MAX};
};

Mixture starting_mixture(std::size_t count, ShuffledRows& rows) {
  std::vector<Components> parts(count);
  for (Components& part : parts) {
    for (std::size_t k = 0; k < kLanes; ++k) {
      const std::span<const float> row = rows[rows.take(1).begin];
      part.means.resize(row.size());
      part.precision.resize(triangle(row.size()));
      for (std::size_t j = 0; j < row.size(); ++j) {
        part.means[j][k] = std::isnan(row[j]) ? 0 : row[j];
        part.precision[triangle(j) + j][k] = 1;
      }
    }
  }
  return Mixture(std::move(parts));
}

/// As many as are worth sending to all ranks.
std::size_t strip_count(const MixtureTask& task) {
  constexpr std::size_t kMostStrips = 16;
  constexpr std::size_t kLeastStripRows = 1000;
  const std::size_t bytes = task.settings.parts * triangle(task.rows.columns) * sizeof(Lanes);
  return std::min({kMostStrips, fit_count(kMiB / 2, bytes),
                   fit_count(std::min(task.settings.batch_rows, task.rows.rows), kLeastStripRows)});
}

}  // namespace

std::vector<Mixture> fit_mixtures(const Collectives& comm, std::span<const MixtureTask> tasks,
                                  const Kernels& kernels, const std::function<void()>& tick) {
  std::vector<ShuffledRows> rows(tasks.begin(), tasks.end());
  std::vector<Mixture> mixtures;
  for (std::size_t m = 0; m < tasks.size(); ++m)
    mixtures.push_back(tasks[m].start != nullptr
                           ? *tasks[m].start
                           : starting_mixture(tasks[m].settings.parts, rows[m]));
  const std::size_t passes = MixtureTask::kPasses / (tasks.front().start != nullptr ? 2 : 1);
  const std::size_t strips = strip_count(tasks.front());

  for (std::size_t pass = 0; pass < passes; ++pass) {
    std::vector<Range> batches;
    for (std::size_t m = 0; m < tasks.size(); ++m) {
      const MixtureTask::Settings& settings = tasks[m].settings;
      const bool is_final = pass + 2 >= passes;
      batches.push_back(rows[m].take(
          std::min(is_final ? settings.final_rows : settings.batch_rows, tasks[m].rows.rows)));
    }
    auto sums = share_out<StripSums>(comm, tasks.size() * strips, [&](std::size_t i) {
      const std::size_t m = i / strips;
      const Range strip = batches[m].part(i % strips, strips);
      StripSums own(mixtures[m].parts().size(), mixtures[m].inputs());
      Posterior posterior;
      for (std::size_t place = strip.begin; place < strip.end; ++place) {
        if ((place - strip.begin) % 256 == 0 && thread_number() == 0) tick();
        kernels.condition(mixtures[m].parts(), rows[m][place], posterior);
        kernels.accumulate(posterior, own.parts);
      }
      return own;
    });
    mixtures = share_out<Mixture>(comm, tasks.size(), [&](std::size_t m) {
      StripSums& all = sums[m * strips];
      for (std::size_t strip = 1; strip < strips; ++strip) all.add(sums[m * strips + strip]);
      std::vector<Components> parts(mixtures[m].parts().begin(), mixtures[m].parts().end());
      kernels.maximise(all.parts, tasks[m].settings.prior, parts);
      return Mixture(std::move(parts));
    });
  }
  return mixtures;
}

}  // namespace kinfill::learn
