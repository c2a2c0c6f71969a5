// Ordinary kriging on a query's nearest donors, with a Matérn 3/2 covariance, and the gradient of
// its prediction. Included once for each instruction set.
#if defined(KINFILL_LEARN_KRIGING_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_LEARN_KRIGING_INL
#undef KINFILL_LEARN_KRIGING_INL
#else
#define KINFILL_LEARN_KRIGING_INL
#endif

#include <algorithm>
#include <cmath>
#include <limits>

#include "learn/kernels/neighbourhood.hpp"
#include "learn/kernels/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::learn::HWY_NAMESPACE {

inline constexpr std::size_t kPacks = kDonors / kLanes;
inline constexpr float kFar = std::numeric_limits<float>::max();
inline constexpr Lanes kLaneNumbers{{0, 1, 2, 3, 4, 5, 6, 7}};

HWY_INLINE float parameter(std::span<const float> metric, Parameter which) {
  return metric.last(kParameters)[which];
}

/// Levels differ by at least 1, so capping a weighted square at the weight compares them.
HWY_INLINE float cap_of(Pool::Feature feature, std::span<const float> metric) {
  return feature.is_category ? metric[feature.column] : kFar;
}

HWY_INLINE float dot(const DonorLanes& a, const DonorLanes& b) {
  Pack sum{};
  for (std::size_t v = 0; v < kPacks; ++v) sum += a[v] * b[v];
  return total(sum);
}

/// Sets `chosen` to the nearest of the eligible candidates after the `skipped`, the earlier among
/// equals.
HWY_INLINE void choose(const Pool& pool, std::span<const float> metric,
                       std::span<const std::uint8_t> eligible, std::size_t skipped, LocalFit& fit) {
  const std::size_t stride = pool.stride();
  PoolLanes squares{};
  PoolLanes doubts{};
  for (std::size_t f = 0; f < pool.features.size(); ++f) {
    const float weight = metric[pool.features[f].column];
    const float cap = cap_of(pool.features[f], metric);
    for (std::size_t v = 0; v < stride; ++v) {
      const Pack offset = pool.offsets[f * stride + v];
      squares[v] += min(weight * offset * offset, cap);
      doubts[v] += weight * pool.variances[f * stride + v];
    }
  }
  for (std::size_t v = 0; v < stride; ++v) {
    store(doubts[v] * parameter(metric, kDoubt), doubts[v]);
    squares[v] += doubts[v];
  }

  // With its place in its lowest bits, each key is unique, and its rank is a count.
  constexpr std::size_t kPlaces = std::bit_ceil(kMostPooled);
  constexpr float kAboveSubnormals = 1e-30F;
  PoolLanes keys;  // NOLINT(*-member-init)
  const std::size_t packs = divide_up(eligible.size(), kLanes);
  store(kFar, keys[packs - 1]);
  for (std::size_t i = 0; i < eligible.size(); ++i) {
    const auto word =
        std::bit_cast<std::uint32_t>(lane(squares.data(), eligible[i]) + kAboveSubnormals);
    lane(keys.data(), i) =
        std::bit_cast<float>(static_cast<std::uint32_t>(word / kPlaces * kPlaces + eligible[i]));
  }
  PoolLanes ranks{};
  for (std::size_t i = 0; i < eligible.size(); ++i) {
    const Pack key = lane(keys.data(), i);
    for (std::size_t v = 0; v < packs; ++v) ranks[v] += is_less(key, keys[v]);
  }

  fit.count = std::min(kDonors, eligible.size() - skipped);
  std::array<std::uint8_t, kMostPooled> by_rank{};
  for (std::size_t i = 0; i < eligible.size(); ++i)
    by_rank[static_cast<std::size_t>(lane(ranks.data(), i))] = eligible[i];
  for (std::size_t a = 0; a < kDonors; ++a) {
    fit.chosen[a] = by_rank[skipped + (a < fit.count ? a : 0)];
    lane(fit.present.data(), a) = a < fit.count ? 1 : 0;
    lane(fit.squares.data(), a) = lane(squares.data(), fit.chosen[a]);
    lane(fit.doubts.data(), a) = lane(doubts.data(), fit.chosen[a]);
  }
}

HWY_INLINE void measure_pairs(const Pool& pool, std::span<const float> metric, LocalFit& fit) {
  const std::size_t features = pool.features.size();
  thread_local std::vector<float> caps;
  caps.resize(features);
  fit.offsets.resize(features);
  for (std::size_t f = 0; f < features; ++f) {
    caps[f] = cap_of(pool.features[f], metric);
    const float root = std::sqrt(metric[pool.features[f].column]);
    const Lanes* offsets = &pool.offsets[f * pool.stride()];
    for (std::size_t a = 0; a < kDonors; ++a)
      lane(fit.offsets[f].data(), a) = root * lane(offsets, fit.chosen[a]);
  }
  // A tile of eight donors against eight others stays in registers over all the features.
  for (std::size_t v = 0; v < kPacks; ++v) {
    for (std::size_t u = 0; u <= v; ++u) {
      std::array<Pack, kLanes> sums{};
      for (std::size_t f = 0; f < features; ++f) {
        const DonorLanes& offsets = fit.offsets[f];
        const Pack others = offsets[v];
        const Pack cap = caps[f];
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kLanes; ++i) {
          const Pack difference = others - offsets[u][i];
          sums[i] += min(difference * difference, cap);
        }
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kLanes; ++i)
        store(sums[i] + fit.doubts[v] + fit.doubts[u][i], fit.pair_squares[u * kLanes + i][v]);
    }
  }
}

/// Returns the covariance at these squared distances, and gives its slope.
HWY_INLINE Pack matern(Pack squares, float steepness, Pack present, Lanes& slope) {
  const Pack r = sqrt(3 * steepness * squares);
  const Pack decay = exp(0 - r) * present;
  store(-1.5F * steepness * decay, slope);
  return (1 + r) * decay;
}

/// 1 for the donors of Lanes `v` that come after donor `a + shift`.
HWY_INLINE Pack is_after(std::size_t a, std::size_t v, int shift = 0) {
  return is_less(static_cast<float>(static_cast<int>(a - v * kLanes) + shift), kLaneNumbers);
}

/// Turns the donors' covariance in `upper` into its factors.
HWY_INLINE void factor(LocalFit& fit) {
  constexpr float kLeastPivot = 1e-5F;
  for (std::size_t p = 0; p < kDonors; ++p) {
    DonorLanes& row = fit.upper[p];
    const float inverse = 1 / std::max(lane(row.data(), p), kLeastPivot);
    lane(fit.inverse_pivots.data(), p) = inverse;
    for (std::size_t v = p / kLanes; v < kPacks; ++v) {
      const Pack scaled = row[v] * inverse * is_after(p, v);
      for (std::size_t a = p + 1; a < (v + 1) * kLanes; ++a)
        fit.upper[a][v] -= lane(row.data(), a) * scaled;
    }
    for (std::size_t v = p / kLanes; v < kPacks; ++v)
      store(row[v] * inverse * is_after(p, v), row[v]);
  }
}

/// Multiplies by U⁻ᵀ.
HWY_INLINE void reduce(const LocalFit& fit, DonorLanes& x) {
  for (std::size_t p = 0; p < kDonors; ++p) {
    const float known = lane(x.data(), p);
    for (std::size_t v = p / kLanes; v < kPacks; ++v) x[v] -= known * fit.upper[p][v];
  }
}

/// Solves K x = b + λ 1 in place, with the λ that makes x add up to `sum`.
HWY_INLINE void solve(const LocalFit& fit, float sum, DonorLanes& x) {
  reduce(fit, x);
  DonorLanes scaled_ones;  // NOLINT(*-member-init)
  for (std::size_t v = 0; v < kPacks; ++v)
    store(fit.reduced_ones[v] * fit.inverse_pivots[v], scaled_ones[v]);
  const float multiple = (sum - dot(scaled_ones, x)) / dot(scaled_ones, fit.reduced_ones);
  for (std::size_t v = 0; v < kPacks; ++v)
    store(x[v] * fit.inverse_pivots[v] + multiple * scaled_ones[v], x[v]);
  for (std::size_t p = kDonors; p-- > 0;) {
    Pack later{};
    for (std::size_t v = p / kLanes; v < kPacks; ++v) later += fit.upper[p][v] * x[v];
    // A store of one float would stall the next load of its whole Lanes.
    const Pack only_p = is_after(p, p / kLanes, -1) - is_after(p, p / kLanes);
    x[p / kLanes] -= total(later) * only_p;
  }
}

inline void krige(const Pool& pool, std::span<const float> metric,
                  std::span<const std::uint8_t> eligible, std::size_t skipped, LocalFit& fit) {
  constexpr float kLeastSquare = 1e-12F;
  constexpr float kLeastNoise = 1e-4F;  // Keeps equal donors solvable in floats.
  choose(pool, metric, eligible, skipped, fit);
  measure_pairs(pool, metric, fit);
  fit.mean_square = dot(fit.squares, fit.present) / static_cast<float>(fit.count) + kLeastSquare;
  const float steepness = parameter(metric, kSteepness) / fit.mean_square;
  for (std::size_t v = 0; v < kPacks; ++v) {
    store(matern(fit.squares[v], steepness, fit.present[v], fit.slopes[v]), fit.weights[v]);
    for (std::size_t a = 0; a < (v + 1) * kLanes; ++a) {
      const Pack present = fit.present[v] * lane(fit.present.data(), a);
      store(matern(fit.pair_squares[a][v], steepness, present, fit.pair_slopes[a][v]),
            fit.upper[a][v]);
    }
  }
  for (std::size_t a = 0; a < kDonors; ++a)
    lane(fit.upper[a].data(), a) = 1 + parameter(metric, kNoise) + kLeastNoise;
  factor(fit);
  fit.reduced_ones = fit.present;
  reduce(fit, fit.reduced_ones);
  solve(fit, 1, fit.weights);
}

// With β the weights, k and K the covariances, and α = K⁻¹ `pulls` under the constraint, a change
// of the parameters changes the loss by αᵀ(dk - dK β).
inline void differentiate(const Pool& pool, std::span<const float> metric, LocalFit& fit,
                          DonorLanes& pulls, std::span<float> gradient) {
  solve(fit, 0, pulls);
  // The slopes become the loss's, against each squared distance.
  Pack scaling{};
  for (std::size_t v = 0; v < kPacks; ++v) {
    store(fit.slopes[v] * pulls[v], fit.slopes[v]);
    scaling += fit.slopes[v] * fit.squares[v];
    for (std::size_t a = 0; a < (v + 1) * kLanes; ++a) {
      const Pack both =
          lane(pulls.data(), a) * fit.weights[v] + lane(fit.weights.data(), a) * pulls[v];
      const Pack slope = 0 - both * fit.pair_slopes[a][v] * is_after(a, v);
      store(slope, fit.pair_slopes[a][v]);
      scaling += slope * fit.pair_squares[a][v];
    }
  }
  // Distances from the query also count through their mean, which divides all the others.
  const float through_mean = total(scaling) / fit.mean_square / static_cast<float>(fit.count);
  DonorLanes doubt_slopes;  // NOLINT(*-member-init)
  for (std::size_t v = 0; v < kPacks; ++v) {
    fit.slopes[v] -= through_mean * fit.present[v];
    Pack slope = fit.slopes[v];
    for (std::size_t a = 0; a < (v + 1) * kLanes; ++a) slope += fit.pair_slopes[a][v];
    store(slope, doubt_slopes[v]);
  }
  for (std::size_t a = 0; a < kDonors; ++a) {
    Pack row{};
    for (std::size_t v = a / kLanes; v < kPacks; ++v) row += fit.pair_slopes[a][v];
    lane(doubt_slopes.data(), a) += total(row);
  }

  const std::span<float> last = gradient.last(kParameters);
  last[kSteepness] = total(scaling);
  last[kNoise] = -dot(pulls, fit.weights) * parameter(metric, kNoise);
  last[kDoubt] = dot(doubt_slopes, fit.doubts);
  for (std::size_t f = 0; f < pool.features.size(); ++f) {
    const DonorLanes& offsets = fit.offsets[f];
    const Pack cap = cap_of(pool.features[f], metric);
    DonorLanes variances;  // NOLINT(*-member-init)
    for (std::size_t a = 0; a < kDonors; ++a)
      lane(variances.data(), a) = lane(&pool.variances[f * pool.stride()], fit.chosen[a]);
    std::array<Pack, 4> sums{};
    for (std::size_t v = 0; v < kPacks; ++v) {
      const Pack others = offsets[v];
      sums[0] += fit.slopes[v] * min(others * others, cap);
      for (std::size_t a = 0; a < (v + 1) * kLanes; a += sums.size()) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < sums.size(); ++i) {
          const Pack difference = others - lane(offsets.data(), a + i);
          sums[i] += fit.pair_slopes[a + i][v] * min(difference * difference, cap);
        }
      }
    }
    const std::uint32_t column = pool.features[f].column;
    gradient[column] = total((sums[0] + sums[1]) + (sums[2] + sums[3])) +
                       dot(doubt_slopes, variances) * metric[column] * parameter(metric, kDoubt);
  }
}

}  // namespace kinfill::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
