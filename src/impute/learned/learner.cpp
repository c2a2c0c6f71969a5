#include "impute/learned/learner.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "core/parallel.hpp"
#include "core/select.hpp"
#include "impute/learned/pool_search.hpp"
#include "impute/learned/row_predictor.hpp"
#include "learn/effort.hpp"
#include "learn/sample_split.hpp"
#include "learn/trials.hpp"
#include "learn/validation.hpp"
#include "method/regression.hpp"
#include "stats/shared_sample.hpp"

namespace kinfill {
namespace {

using learn::Model;
using Tick = std::function<void()>;

/// Each use of chance has a stream of its own.
enum Stream : std::uint8_t { kSplit, kTraining, kValidation, kFirstMixture };

void make_records(const Model& model, DonorIndex& index, const Tick& tick) {
  std::vector<learn::GlobalPredictor> predictors(thread_count(),
                                                 {model, learn::kernels_for(index.isa())});
  index.recode(learn::SearchSpace(model).width(), [&](TableView rows, TableSpan records) {
    parallel_for(rows.rows, 64 * rows.columns, [&](std::size_t row) {
      if (thread_number() == 0 && row % 16 == 0) tick();
      predictors[thread_number()].write_record(rows[row], records[row]);
    });
  });
}

void build(const Model& model, DonorIndex& index) {
  const learn::SearchSpace space(model);
  index.build(space.metric(), space.pool_size(), Lends::addresses);
}

/// Learns from a sample that every rank has. All rows of the table are donors meanwhile.
class Learner {
 public:
  Learner(DonorIndex& index, const Roles& roles, std::uint64_t seed, const Tick& tick)
      : index_(index),
        comm_(index.comm()),
        roles_(roles),
        seed_(seed),
        tick_(tick),
        kernels_(learn::kernels_for(index.isa())),
        rows_(comm_.sum(RowNumber{index.shard().cells.rows})),
        effort_(rows_, roles.size()),
        sample_(SharedSample(index.shard(), effort_.sample_rows, {}, comm_)
                    .gather(numbers_below(roles.size()))),
        gaps_(sample_.view()),
        encoding_(index.shard().cells, sample_.view(), roles, comm_),
        split_(sample_.view(), encoding_, effort_.held_out_rows, Random(seed, kSplit)),
        clusters_(roles.size()) {}

  Model run(const Options& options, const JudgeModel& judge) {
    std::vector<RowNumber> left_out;
    for (const std::uint32_t row : split_.held_out) left_out.push_back(number_of(row));
    std::ranges::sort(left_out);
    const auto regress = [&](std::span<const RowNumber> without) {
      tick_together();
      return std::make_shared<Regression>(index_.shard(), roles_, comm_, without);
    };
    const SharedPredictor blind_linear = regress(left_out);
    const SharedPredictor final_linear = effort_.refits ? regress({}) : blind_linear;
    std::vector<learn::Mixture> mixtures = fit_mixtures();
    const auto blind =
        std::span(mixtures).first(std::min(mixtures.size(), effort_.blind_mixtures()));

    Model model{encoding_,
                {encoding_, gaps_},
                blind_linear,
                {blind.begin(), blind.end()},
                {encoding_, blind}};
    make_records(model, index_, tick_);
    train_metrics(model);
    validate(model, options);
    if (judge) judge(blind_view(model));
    model.linear = final_linear;
    model.mixtures = std::move(mixtures);
    return model;
  }

 private:
  /// Given a trial's row with and without its hidden cells, on any thread.
  using VisitTrial = std::function<void(const learn::Trial&, std::span<const double> row,
                                        std::span<const learn::Candidates>, learn::Exclusion)>;

  void tick_together() const { together(comm_, tick_); }

  [[nodiscard]] RowNumber number_of(std::size_t row) const {
    return sample_place(row, sample_.view().rows, rows_);
  }

  std::vector<learn::Mixture> fit_mixtures() const {
    if (encoding_.is_wide() || encoding_.inputs() == 0) return {};
    // The training rows come first, so that a mixture can stop short of the others.
    std::vector<float> cells(sample_.view().rows * encoding_.inputs());
    const Rows<float> encoded{cells.data(), sample_.view().rows, encoding_.inputs()};
    parallel_for(encoded.rows, 8 * encoded.columns, [&](std::size_t i) {
      const std::size_t row = i < split_.training.size()
                                  ? split_.training[i]
                                  : split_.held_out[i - split_.training.size()];
      encoding_.encode(sample_.view()[row], encoded[i]);
    });
    const learn::MixturePlan plan(encoding_, encoded, rows_);
    std::vector<learn::MixtureTask> tasks;
    for (std::size_t m = 0; m < learn::Effort::kMixtures; ++m) {
      const std::size_t rows = m < effort_.blind_mixtures() ? split_.training.size() : encoded.rows;
      Random random(seed_, kFirstMixture + m);
      tasks.push_back({encoded.slice(0, rows), shuffled(rows, random), plan.settings(m)});
    }
    return learn::fit_mixtures(comm_, tasks, kernels_, tick_);
  }

  /// Each rank takes its share of the trials with these numbers, in the sample.
  void run_trials(const Model& model, const learn::BlindModel::Draw& trials, Range numbers,
                  const VisitTrial& visit) const {
    run_own_trials(model, {sample_.view(), std::bind_front(&Learner::number_of, this)}, trials,
                   numbers.part(comm_.rank(), comm_.size()), visit);
  }

  void run_own_trials(const Model& model, const learn::TrialRows& table,
                      const learn::BlindModel::Draw& trials, Range own,
                      const VisitTrial& visit) const {
    const learn::SearchSpace space(model);
    index_.search(
        [&](RowNumber /*done*/) { tick_(); }, {},
        [&](DonorSearch& search) {
          PoolSearch pools(space, search, own.size() * (1 + model.pools.anchors.size()));
          while (!own.empty()) {
            const Range some = own.take(pools.most_requests());
            std::vector<learn::Trial> drawn(some.size());
            std::vector<PoolRequest> requests(some.size());
            Table rows(some.size(), roles_.size());
            parallel_for(some.size(), 64 * roles_.size(), [&](std::size_t i) {
              const learn::Trial& trial = drawn[i] = trials(some.begin + i);
              if (!trial.scored.empty())
                std::ranges::copy(table.cells[trial.row], rows.span()[i].begin());
              requests[i].row = rows.view()[i].data();
              for (const std::uint32_t j : trial.hidden) rows.span()[i][j] = kGap;
              for (const std::uint32_t j : trial.scored)
                requests[i].pools |= 1U << model.pools.pool_of[j];
            });
            pools.run(requests, {}, [&](std::size_t i, std::span<const learn::Candidates> found) {
              const learn::Trial& trial = drawn[i];
              if (trial.scored.empty()) return;
              learn::Exclusion exclusion{
                  table.number_of(trial.row), encoding_.are_copies_repeats(), {}, &clusters_};
              if (!trial.run.empty())
                exclusion.run = {table.number_of(trial.run.begin),
                                 table.number_of(trial.run.end - 1) + 1};
              visit(trial, rows.view()[i], found, exclusion);
            });
          }
        });
  }

  /// Looks at some real gaps of each column, by the metrics as they are now.
  void find_clusters(const Model& model) {
    if (encoding_.is_wide()) return;
    constexpr std::size_t kProbes = learn::GapClusters::kProbes;
    const auto probes_of = [&](std::size_t j) {
      return encoding_[j].varies() ? std::min(kProbes, gaps_.in(j)) : 0;
    };
    const auto probe = [&](std::size_t number) {
      const auto j = static_cast<std::uint32_t>(number % roles_.size());
      const std::size_t nth = number / roles_.size();
      if (nth >= probes_of(j)) return learn::Trial{};
      const std::size_t row =
          gaps_.nth_row_lacking(j, sample_place(nth, probes_of(j), gaps_.in(j)));
      return learn::Trial{.row = static_cast<std::uint32_t>(row), .scored = {j}, .turn = nth};
    };
    Collectives::Words sizes(roles_.size() * kProbes);
    std::vector<learn::LocalPredictor> predictors(thread_count(), {model, kernels_});
    run_trials(model, probe, {0, sizes.size()},
               [&](const learn::Trial& trial, auto row, auto pools, learn::Exclusion exclusion) {
                 const std::uint32_t j = trial.scored[0];
                 sizes[j * kProbes + trial.turn] =
                     predictors[thread_number()].cluster_size(row, j, pools[0], exclusion);
               });
    comm_.sum_words(sizes);
    for (std::size_t j = 0; j < roles_.size(); ++j) {
      // A rare column's pool has none that lack it, so its counts are all zero.
      clusters_.set(j, std::span(sizes).subspan(j * kProbes, probes_of(j)),
                    static_cast<double>(gaps_.in(j)) / static_cast<double>(gaps_.rows()));
    }
  }

  /// Leaves the index built for the final metrics.
  void train_metrics(Model& model) {
    const learn::Trials trials(encoding_, sample_.view(), gaps_, split_.training,
                               learn::Trials::Turns::endless, split_.is_by_stretches,
                               Random(seed_, kTraining));
    const Range all{0, trials.count_for(effort_.training_cells)};
    const std::size_t steps = std::min(all.size(), effort_.steps);
    learn::MetricTrainer trainer(model.metrics);
    std::vector<learn::LocalPredictor> predictors(thread_count(), {model, kernels_});
    const VisitTrial learn_from = [&](const learn::Trial& trial, auto row, auto pools,
                                      learn::Exclusion exclusion) {
      learn::LocalPredictor& local = predictors[thread_number()];
      local.for_fits(row, trial.scored, pools, exclusion,
                     [&](auto some) { local.train(some, sample_.view()[trial.row], trainer); });
    };
    build(model, index_);
    for (std::size_t step = 0; step < steps; ++step) {
      if (step == 4 || step % 16 == 0) find_clusters(model);
      run_trials(model, std::cref(trials), all.part(step, steps), learn_from);
      trainer.step(effort_.rate * (1 - static_cast<double>(step) / static_cast<double>(steps)),
                   comm_);
      if (step == steps / 4 || step == 2 * steps / 3) {
        trainer.update_search_weights();
        build(model, index_);
      }
    }
  }

  void validate(Model& model, const Options& options) {
    const learn::Trials trials(encoding_, sample_.view(), gaps_, split_.held_out,
                               learn::Trials::Turns::once, split_.is_by_stretches,
                               Random(seed_, kValidation));
    find_clusters(model);
    std::vector<RowPredictor> predictors(thread_count(), {model, kernels_});
    std::vector<learn::Outcome> outcomes;
    std::mutex adding;
    run_trials(model, std::cref(trials), {0, trials.count_for(effort_.validation_cells)},
               [&](const learn::Trial& trial, auto row, auto pools, learn::Exclusion exclusion) {
                 RowPredictor& predictor = predictors[thread_number()];
                 predictor.global.take(row, true);
                 predictor.predict(row, trial.scored, pools, exclusion, [](std::size_t /*i*/) {});
                 const std::scoped_lock lock(adding);
                 for (std::size_t i = 0; i < trial.scored.size(); ++i) {
                   const std::uint32_t j = trial.scored[i];
                   outcomes.push_back({j, split_.half_of[trial.row], sample_.view()[trial.row][j],
                                       predictor.predictions[i]});
                 }
               });

    // If clusters are scattered over the table, the mixtures have seen the rest of a held-out
    // row's, and would seem far better than they are.
    const auto has_leaked = [&](std::size_t j) {
      return clusters_.are_usual_in(j) && !split_.is_by_stretches;
    };
    for (learn::Outcome& outcome : outcomes) {
      if (has_leaked(outcome.column)) outcome.prediction.replace_mixture();
    }
    learn::choose_blends(outcomes, options, comm_, model);
    for (std::size_t j = 0; j < roles_.size(); ++j) {
      for (const bool twins : {false, true}) {
        if (!has_leaked(j)) continue;
        for (learn::Blend* blend : {&model.blends[j][twins], &model.calibration[j][twins].centre})
          (*blend)[learn::kKriging] += std::exchange((*blend)[learn::kMixture], 0);
      }
    }
  }

  [[nodiscard]] learn::BlindModel blind_view(Model& model) const {
    std::vector<RowNumber> seen;
    for (const std::uint32_t row : split_.training) seen.push_back(number_of(row));
    std::ranges::sort(seen);
    const auto fill = [this, &model](const learn::TrialRows& table, std::size_t count,
                                     const learn::BlindModel::Draw& draw,
                                     const learn::BlindModel::TakeFill& take_fill) {
      const auto numbered = [&](std::size_t number) {
        learn::Trial trial = draw(number);
        trial.turn = number;
        return trial;
      };
      std::vector<RowPredictor> predictors(thread_count(), {model, kernels_});
      run_own_trials(
          model, table, numbered, {0, count},
          [&](const learn::Trial& trial, auto row, auto pools, learn::Exclusion exclusion) {
            RowPredictor& predictor = predictors[thread_number()];
            predictor.global.take(row, true);
            predictor.predict(row, trial.scored, pools, exclusion, [](std::size_t /*i*/) {});
            const learn::Prediction& prediction = predictor.predictions[0];
            const std::uint32_t j = trial.scored[0];
            const double value =
                learn::blended(prediction, model.blends[j][prediction.has_twins], encoding_[j]);
            take_fill(trial.turn, learn::finished(value, encoding_[j], {.no_round = true}));
          });
    };
    return {
        model, 3 * effort_.validation_cells / 2,
        [rows = std::move(seen)](RowNumber row) { return std::ranges::binary_search(rows, row); },
        fill};
  }

  DonorIndex& index_;
  const Collectives& comm_;
  const Roles& roles_;
  std::uint64_t seed_;
  const Tick& tick_;
  learn::Kernels kernels_;
  RowNumber rows_;
  learn::Effort effort_;
  Table sample_;
  learn::ColumnGaps gaps_;
  learn::Encoding encoding_;
  learn::SampleSplit split_;
  learn::GapClusters clusters_;
};

}  // namespace

std::uint64_t learning_bytes(RowNumber rows, std::size_t columns) {
  // The sample, as cells, as inputs and as lists of rows; and each column's knots, misses,
  // blends and calibration.
  constexpr std::uint64_t kBytesPerCell = 8 + 4 + 2;
  constexpr std::uint64_t kBytesPerColumn = 2200;
  return (learn::Effort(rows, columns).sample_rows * kBytesPerCell + kBytesPerColumn) * columns +
         Regression::bytes_for(columns);
}

Model learn_model(DonorIndex& index, const Roles& roles, const Options& options, std::uint64_t seed,
                  const Tick& tick, const JudgeModel& judge) {
  return Learner(index, roles, seed, tick).run(options, judge);
}

void index_for(Model& model, DonorIndex& index, const Tick& tick) {
  model.encoding.find_codes(index.shard().cells, index.comm());
  make_records(model, index, tick);
  build(model, index);
}

}  // namespace kinfill
