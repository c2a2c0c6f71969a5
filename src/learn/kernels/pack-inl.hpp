// Arithmetic on Lanes, in as many vectors as they take. Included once for each instruction set.
//
// Nothing here is fused or approximated by the CPU, so every result is the same on all of them.
#if defined(KINFILL_LEARN_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_LEARN_PACK_INL
#undef KINFILL_LEARN_PACK_INL
#else
#define KINFILL_LEARN_PACK_INL
#endif

#include <hwy/highway.h>

#include <bit>
#include <numbers>

#include "learn/kernels/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::learn::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kLanes>;
using IntTag = hn::RebindToSigned<FloatTag>;
inline constexpr std::size_t kWidth = hn::MaxLanes(FloatTag());
inline constexpr std::size_t kParts = kLanes / kWidth;

/// Lanes, in registers. A float or a Lanes becomes one wherever one is needed.
struct Pack {
  // NOLINTBEGIN(google-explicit-constructor)
  Pack() = default;
  HWY_INLINE Pack(float value) {
    for (auto& part : parts) part = hn::Set(FloatTag(), value);
  }
  HWY_INLINE Pack(const Lanes& lanes) {
    for (std::size_t i = 0; i < kParts; ++i) parts[i] = hn::Load(FloatTag(), &lanes[i * kWidth]);
  }
  // NOLINTEND(google-explicit-constructor)

  hn::Vec<FloatTag> parts[kParts];  // NOLINT(*-c-arrays): std::array would drop its alignment.
};

HWY_INLINE void store(const Pack& pack, Lanes& to) {
  for (std::size_t i = 0; i < kParts; ++i) hn::Store(pack.parts[i], FloatTag(), &to[i * kWidth]);
}

#define KINFILL_LANEWISE(name, expression)      \
  HWY_INLINE Pack name(Pack left, Pack right) { \
    for (std::size_t i = 0; i < kParts; ++i) {  \
      const auto a = left.parts[i];             \
      const auto b = right.parts[i];            \
      left.parts[i] = expression;               \
    }                                           \
    return left;                                \
  }
KINFILL_LANEWISE(operator+, hn::Add(a, b))
KINFILL_LANEWISE(operator-, hn::Sub(a, b))
KINFILL_LANEWISE(operator*, hn::Mul(a, b))
KINFILL_LANEWISE(operator/, hn::Div(a, b))
KINFILL_LANEWISE(min, hn::Min(a, b))
KINFILL_LANEWISE(max, hn::Max(a, b))
/// 1 where it holds, and 0 elsewhere.
KINFILL_LANEWISE(is_less, hn::IfThenElseZero(hn::Lt(a, b), hn::Set(FloatTag(), 1)))
#undef KINFILL_LANEWISE

HWY_INLINE void operator+=(Pack& sum, Pack term) { sum = sum + term; }
HWY_INLINE void operator+=(Lanes& sum, Pack term) { store(sum + term, sum); }
HWY_INLINE void operator-=(Lanes& sum, Pack term) { store(sum - term, sum); }

HWY_INLINE float total(Pack pack) {
  Lanes x;  // NOLINT(*-member-init)
  store(pack, x);
  return ((x[0] + x[4]) + (x[2] + x[6])) + ((x[1] + x[5]) + (x[3] + x[7]));
}

HWY_INLINE Pack sqrt(Pack x) {
  for (auto& part : x.parts) part = hn::Sqrt(part);
  return x;
}

inline constexpr float kLn2 = std::numbers::ln2_v<float>;
inline constexpr int kMantissaBits = 23;

/// For x <= 0, to about six digits. It is never below e^-25, so products do not become subnormal.
HWY_INLINE Pack exp(Pack x) {
  constexpr float kRounder = 0x1.8p23F;  // Adding this leaves a whole number in the lowest bits.
  x = max(x, -25);
  const Pack shifted = x * (1 / kLn2) + kRounder;
  const Pack r = x - (shifted - kRounder) * kLn2;
  Pack result = 1 + r * (1 + r * (1.F / 2 + r * (1.F / 6 + r * (1.F / 24 + r * (1.F / 120)))));
  for (std::size_t i = 0; i < kParts; ++i) {
    const auto power = hn::ShiftLeft<kMantissaBits>(hn::BitCast(IntTag(), shifted.parts[i]));
    result.parts[i] =
        hn::BitCast(FloatTag(), hn::Add(hn::BitCast(IntTag(), result.parts[i]), power));
  }
  return result;
}

/// For a positive normal x.
HWY_INLINE Pack log(Pack x) {
  constexpr auto kRootHalf = std::bit_cast<std::int32_t>(std::numbers::sqrt2_v<float> / 2);
  Pack power{};
  for (std::size_t i = 0; i < kParts; ++i) {
    const auto word = hn::BitCast(IntTag(), x.parts[i]);
    const auto twos = hn::ShiftRight<kMantissaBits>(hn::Sub(word, hn::Set(IntTag(), kRootHalf)));
    x.parts[i] = hn::BitCast(FloatTag(), hn::Sub(word, hn::ShiftLeft<kMantissaBits>(twos)));
    power.parts[i] = hn::ConvertTo(FloatTag(), twos);
  }
  const Pack s = (x - 1) / (x + 1);
  const Pack square = s * s;
  return power * kLn2 + s * (2 + square * (2.F / 3 + square * (2.F / 5 + square * (2.F / 7))));
}

}  // namespace kinfill::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
