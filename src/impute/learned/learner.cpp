#include "impute/learned/learner.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/duplicates.hpp"
#include "core/select.hpp"
#include "core/share_out.hpp"
#include "impute/learned/pool_search.hpp"
#include "impute/learned/row_predictor.hpp"
#include "learn/effort.hpp"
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

/// The sample's rows are split in two. The *training* rows fit the mixtures, the regression and the
/// metrics. The *held-out* rows choose the blends and measure the error. All are donors.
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
        encoding_(index.shard().cells, sample_.view(), roles, comm_) {
    split_sample();
  }

  Model run(const Options& options) {
    std::vector<RowNumber> left_out;
    for (const std::uint32_t row : held_out_) left_out.push_back(number_of(row));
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
    model.linear = final_linear;
    model.mixtures = std::move(mixtures);
    return model;
  }

 private:
  /// Given a trial's row with and without its hidden cells, on any thread.
  using VisitTrial = std::function<void(const learn::Trial&, std::span<const double> row,
                                        std::span<const learn::Candidates>, learn::Exclusion)>;

  void split_sample() {
    Random random(seed_, kSplit);
    training_ = shuffled(sample_.view().rows, random);
    if (encoding_.are_copies_repeats()) {
      // Copies move up to the first of them, or one would give another's hidden cells away.
      const Buffer<LocalRow> originals = group_duplicates(sample_.view(), training_);
      std::vector<std::size_t> first_of(training_.size());
      for (std::size_t i = training_.size(); i-- > 0;) first_of[originals[i]] = i;
      std::vector<std::size_t> place(training_.size());
      for (std::size_t i = 0; i < training_.size(); ++i)
        place[training_[i]] = first_of[originals[i]];
      std::ranges::stable_sort(training_, {}, [&](std::uint32_t row) { return place[row]; });
    }
    held_out_.assign(training_.end() - static_cast<std::ptrdiff_t>(effort_.held_out_rows),
                     training_.end());
    training_.resize(training_.size() - held_out_.size());
  }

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
      const std::size_t row = i < training_.size() ? training_[i] : held_out_[i - training_.size()];
      encoding_.encode(sample_.view()[row], encoded[i]);
    });
    const learn::MixturePlan plan(encoding_, encoded, rows_);
    return share_out<learn::Mixture>(comm_, learn::Effort::kMixtures, [&](std::size_t m) {
      const std::size_t rows = m < effort_.blind_mixtures() ? training_.size() : encoded.rows;
      return learn::Mixture(encoded.slice(0, rows), plan.settings(m),
                            Random(seed_, kFirstMixture + m), kernels_, [&] {
                              if (thread_number() == 0) tick_();
                            });
    });
  }

  /// Each rank takes its share of the trials with these numbers.
  void run_trials(const Model& model, const learn::Trials& trials, Range numbers,
                  const VisitTrial& visit) const {
    const learn::SearchSpace space(model);
    Range own = numbers.part(comm_.rank(), comm_.size());
    index_.search(
        [&](RowNumber /*done*/) { tick_(); },
        [&](DonorSearch& search) {
          PoolSearch pools(space, search, own.size() * (1 + model.pools.anchors.size()));
          while (!own.empty()) {
            const Range some = own.take(pools.most_requests());
            std::vector<learn::Trial> drawn(some.size());
            std::vector<PoolRequest> requests(some.size());
            Table rows(some.size(), roles_.size());
            parallel_for(some.size(), 64 * roles_.size(), [&](std::size_t i) {
              const learn::Trial& trial = drawn[i] = trials[some.begin + i];
              std::ranges::copy(sample_.view()[trial.row], rows.span()[i].begin());
              requests[i].row = rows.view()[i].data();
              for (const std::uint32_t j : trial.hidden) rows.span()[i][j] = kGap;
              for (const std::uint32_t j : trial.scored)
                requests[i].pools |= 1U << model.pools.pool_of[j];
            });
            pools.run(requests, {}, [&](std::size_t i, std::span<const learn::Candidates> found) {
              if (!drawn[i].scored.empty())
                visit(drawn[i], rows.view()[i], found,
                      {number_of(drawn[i].row), encoding_.are_copies_repeats()});
            });
          }
        });
  }

  /// Leaves the index built for the final metrics.
  void train_metrics(Model& model) const {
    const learn::Trials trials(encoding_, sample_.view(), gaps_, training_,
                               learn::Trials::Turns::endless, Random(seed_, kTraining));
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
      run_trials(model, trials, all.part(step, steps), learn_from);
      trainer.step(effort_.rate * (1 - static_cast<double>(step) / static_cast<double>(steps)),
                   comm_);
      if (step == steps / 4 || step == 2 * steps / 3) {
        trainer.update_search_weights();
        build(model, index_);
      }
    }
  }

  void validate(Model& model, const Options& options) const {
    const learn::Trials trials(encoding_, sample_.view(), gaps_, held_out_,
                               learn::Trials::Turns::once, Random(seed_, kValidation));
    std::vector<std::uint32_t> half_of(sample_.view().rows);
    for (std::size_t i = 0; i < held_out_.size(); ++i)
      half_of[held_out_[i]] = 2 * i < held_out_.size() ? 0 : 1;

    std::vector<RowPredictor> predictors(thread_count(), {model, kernels_});
    std::vector<learn::Outcome> outcomes;
    std::mutex adding;
    run_trials(model, trials, {0, trials.count_for(effort_.validation_cells)},
               [&](const learn::Trial& trial, auto row, auto pools, learn::Exclusion exclusion) {
                 RowPredictor& predictor = predictors[thread_number()];
                 predictor.predict(row, trial.scored, pools, exclusion, [](std::size_t /*i*/) {});
                 const std::scoped_lock lock(adding);
                 for (std::size_t i = 0; i < trial.scored.size(); ++i) {
                   const std::uint32_t j = trial.scored[i];
                   outcomes.push_back({j, half_of[trial.row], sample_.view()[trial.row][j],
                                       predictor.predictions[i]});
                 }
               });
    learn::choose_blends(outcomes, options, comm_, model);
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
  std::vector<std::uint32_t> training_;  ///< Both are rows of the sample, in a random order.
  std::vector<std::uint32_t> held_out_;
};

}  // namespace

std::uint64_t learning_bytes(RowNumber rows, std::size_t columns) {
  // The sample, as cells, as inputs and as lists of rows; and each column's knots, misses and
  // blends.
  constexpr std::uint64_t kBytesPerCell = 8 + 4 + 2;
  constexpr std::uint64_t kBytesPerColumn = 1500;
  return (learn::Effort(rows, columns).sample_rows * kBytesPerCell + kBytesPerColumn) * columns +
         Regression::bytes_for(columns);
}

Model learn_model(DonorIndex& index, const Roles& roles, const Options& options, std::uint64_t seed,
                  const Tick& tick) {
  return Learner(index, roles, seed, tick).run(options);
}

void index_for(Model& model, DonorIndex& index, const Tick& tick) {
  model.encoding.find_codes(index.shard().cells, index.comm());
  make_records(model, index, tick);
  build(model, index);
}

}  // namespace kinfill
