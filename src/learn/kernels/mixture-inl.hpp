// The steps of expectation-maximisation, for a mixture of normal distributions and rows with gaps.
// Included once for each instruction set.
#if defined(KINFILL_LEARN_MIXTURE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_LEARN_MIXTURE_INL
#undef KINFILL_LEARN_MIXTURE_INL
#else
#define KINFILL_LEARN_MIXTURE_INL
#endif

#include <algorithm>
#include <cmath>

#include "learn/kernels/components.hpp"
#include "learn/kernels/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::learn::HWY_NAMESPACE {

HWY_INLINE Pack dot(const Lanes* a, const Lanes* b, std::size_t size) {
  Pack even{};
  Pack odd{};
  for (std::size_t j = 0; j + 1 < size; j += 2) {
    even += a[j] * b[j];
    odd += a[j + 1] * b[j + 1];
  }
  return size % 2 == 0 ? even + odd : even + odd + a[size - 1] * b[size - 1];
}

/// Row `i` of a symmetric matrix, times `x`.
HWY_INLINE Pack row_times(const Lanes* matrix, std::size_t i, const Lanes* x, std::size_t size) {
  Pack below{};
  for (std::size_t j = i + 1; j < size; ++j) below += matrix[triangle(j) + i] * x[j];
  return dot(matrix + triangle(i), x, i + 1) + below;
}

/// Inverts a positive definite matrix by sweeping each pivot in turn, and returns the logarithm of
/// its determinant. `column` is scratch.
inline Pack invert(Lanes* matrix, std::size_t size, Lanes* column) {
  constexpr float kLeastPivot = 1e-6F;
  Pack log_determinant{};
  for (std::size_t k = 0; k < size; ++k) {
    const Pack pivot = max(matrix[entry(k, k)], kLeastPivot);
    const Pack inverse = 1 / pivot;
    log_determinant += log(pivot);
    for (std::size_t i = 0; i < size; ++i) store(matrix[entry(i, k)], column[i]);
    for (std::size_t i = 0; i < size; ++i) {
      const Pack factor = column[i] * inverse;
      Lanes* row = matrix + triangle(i);
      for (std::size_t j = 0; j <= i; ++j) row[j] -= factor * column[j];
    }
    for (std::size_t i = 0; i < size; ++i) store(column[i] * inverse, matrix[entry(i, k)]);
    store(0 - inverse, matrix[entry(k, k)]);
  }
  for (std::size_t i = 0; i < triangle(size); ++i) store(0 - matrix[i], matrix[i]);
  return log_determinant;
}

/// Fills in `part`, with twice the logarithms of the weights for now, up to a constant.
HWY_INLINE void condition_on(const Components& components, std::span<const float> row,
                             std::span<const std::uint32_t> gaps, Posterior::Part& part,
                             Lanes* scratch) {
  Lanes* x = part.offsets.data();
  Lanes* covariance = part.covariance.data();
  const Lanes* precision = components.precision.data();
  for (std::size_t j = 0; j < row.size(); ++j) store(row[j] - components.means[j], x[j]);
  for (std::size_t a = 0; a < gaps.size(); ++a) {
    store(0, x[gaps[a]]);
    for (std::size_t b = 0; b <= a; ++b)
      store(precision[triangle(gaps[a]) + gaps[b]], covariance[triangle(a) + b]);
  }
  Pack misfit = invert(covariance, gaps.size(), scratch);
  for (std::size_t a = 0; a < gaps.size(); ++a)
    store(row_times(precision, gaps[a], x, row.size()), scratch[a]);
  for (std::size_t a = 0; a < gaps.size(); ++a)
    store(0 - row_times(covariance, a, scratch, gaps.size()), x[gaps[a]]);
  for (std::size_t i = 0; i < row.size(); ++i) {
    const Lanes* line = precision + triangle(i);
    misfit += (2 * dot(line, x, i) + line[i] * x[i]) * x[i];
  }
  store(2 * components.log_height - misfit, part.weights);
}

inline void condition(std::span<const Components> mixture, std::span<const float> row,
                      Posterior& posterior) {
  posterior.gaps.clear();
  for (std::uint32_t j = 0; j < row.size(); ++j) {
    if (std::isnan(row[j])) posterior.gaps.push_back(j);
  }
  thread_local std::vector<Lanes> scratch;
  scratch.resize(std::max(scratch.size(), row.size()));
  posterior.parts.resize(mixture.size());
  float highest = std::numeric_limits<float>::lowest();
  for (std::size_t p = 0; p < mixture.size(); ++p) {
    Posterior::Part& part = posterior.parts[p];
    part.offsets.resize(row.size());
    part.covariance.resize(std::max(part.covariance.size(), triangle(posterior.gaps.size())));
    condition_on(mixture[p], row, posterior.gaps, part, scratch.data());
    highest = std::max(highest, std::ranges::max(part.weights));
  }
  Pack sum{};
  for (Posterior::Part& part : posterior.parts) {
    store(exp((part.weights - highest) * 0.5F), part.weights);
    sum += part.weights;
  }
  const float all = total(sum);
  for (Posterior::Part& part : posterior.parts) store(part.weights / all, part.weights);
}

inline void accumulate(const Posterior& posterior, std::span<Moments> moments) {
  constexpr float kNegligible = 1e-4F;
  const std::span<const std::uint32_t> gaps = posterior.gaps;
  for (std::size_t p = 0; p < moments.size(); ++p) {
    const Posterior::Part& part = posterior.parts[p];
    const Pack weights = part.weights;
    if (total(weights) < kNegligible) continue;
    const Lanes* x = part.offsets.data();
    Lanes* products = moments[p].products.data();
    moments[p].rows += weights;
    for (std::size_t i = 0; i < part.offsets.size(); ++i) {
      const Pack weighted = weights * x[i];
      moments[p].sums[i] += weighted;
      for (std::size_t j = 0; j <= i; ++j) products[triangle(i) + j] += weighted * x[j];
    }
    const Lanes* covariance = part.covariance.data();
    for (std::size_t a = 0; a < gaps.size(); ++a) {
      for (std::size_t b = 0; b <= a; ++b)
        products[triangle(gaps[a]) + gaps[b]] += weights * *covariance++;
    }
  }
}

inline void maximise(std::span<Moments> moments, const CovariancePrior& prior,
                     std::span<Components> mixture) {
  const std::size_t size = prior.floors.size();
  std::vector<float> pooled(triangle(size));
  float rows = 0;
  for (std::size_t p = 0; p < mixture.size(); ++p) {
    Moments& own = moments[p];
    rows += total(own.rows);
    for (std::size_t i = 0; i < size; ++i) {
      const Pack shift = own.sums[i] / (own.rows + 1e-3F);
      mixture[p].means[i] += shift;
      for (std::size_t j = 0; j <= i; ++j) {
        own.products[entry(i, j)] -= shift * own.sums[j];
        pooled[entry(i, j)] += total(own.products[entry(i, j)]);
      }
    }
  }

  // This outweighs the rounding of the sums, which could leave a matrix indefinite.
  constexpr float kInflation = 1 + 0x1p-14F;
  std::vector<Lanes> scratch(size);
  for (std::size_t p = 0; p < mixture.size(); ++p) {
    Lanes* matrix = mixture[p].precision.data();
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const float expected = pooled[entry(i, j)] / rows * (i == j ? 1 : 1 - prior.shrinkage);
        const Pack covariance = (moments[p].products[entry(i, j)] + prior.rows * expected) /
                                (moments[p].rows + prior.rows);
        store(i == j ? covariance * kInflation + prior.floors[i] : covariance, matrix[entry(i, j)]);
      }
    }
    store((moments[p].rows + 0.5F) / rows, mixture[p].shares);
    store(log(mixture[p].shares) - 0.5F * invert(matrix, size, scratch.data()),
          mixture[p].log_height);
  }
}

}  // namespace kinfill::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
