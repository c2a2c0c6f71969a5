// The vector operations that Highway lacks. Included once for each instruction set.
#if defined(KINFILL_SEARCH_OPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_OPS_INL
#undef KINFILL_SEARCH_OPS_INL
#else
#define KINFILL_SEARCH_OPS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "search/tree/leaf.hpp"

#undef KINFILL_X86
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
#define KINFILL_X86(operation) _mm512_##operation
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
#define KINFILL_X86(operation) _mm256_##operation
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_SSE4
#define KINFILL_X86(operation) _mm_##operation
#endif

#define KINFILL_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using LaneTag = hn::ScalableTag<Lane>;
using Lanes = hn::Vec<LaneTag>;
inline constexpr LaneTag kLaneTag;
inline constexpr std::size_t kLanes = hn::MaxLanes(kLaneTag);

/// One bit for each lane of a mask.
template <class D>
HWY_INLINE bits::Word mask_bits(D d, hn::Mask<D> mask) {
  std::array<std::uint8_t, sizeof(bits::Word)> bytes{};
  hn::StoreMaskBits(d, mask, bytes.data());
  // A wider load than the store would have to wait for it to reach the cache.
  bits::Word word = 0;
  std::memcpy(&word, bytes.data(), divide_up(hn::MaxLanes(D()), 8));
  return word;
}

HWY_INLINE hn::Mask<LaneTag> at_most(Lanes a, Lanes b) { return hn::Eq(hn::Min(a, b), a); }

/// One bit for each of 64 consecutive lanes: whether it is at most `ceilings`.
HWY_INLINE bits::Word bits_at_most(const Lane* lanes, Lanes ceilings) {
  const auto test = [&](std::size_t first) KINFILL_INLINE_LAMBDA {
    return at_most(hn::Load(kLaneTag, lanes + first), ceilings);
  };
  bits::Word passed = 0;
#if HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  // Highway gathers these bits with pext, which takes a hundred cycles on AMD's Zen 1 and Zen 2.
  for (std::size_t bit = 0; bit < bits::kPerWord; bit += 2 * kLanes) {
    const __m256i bytes = _mm256_packs_epi16(test(bit).raw, test(bit + kLanes).raw);
    const int signs =
        _mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
    passed |= bits::Word{static_cast<std::uint32_t>(signs)} << bit;
  }
#else
  for (std::size_t bit = 0; bit < bits::kPerWord; bit += kLanes)
    passed |= mask_bits(kLaneTag, test(bit)) << bit;
#endif
  return passed;
}

/// Zero in place of anything negative or NaN.
template <class V>
HWY_INLINE V positive_part(V v) {
  const auto zero = hn::Zero(hn::DFromV<V>());
#ifdef KINFILL_X86
  return hn::Max(v, zero);  // The instruction gives its second operand if either is NaN.
#else
  return hn::IfThenElseZero(hn::Gt(v, zero), v);
#endif
}

/// Stops the compiler from regrouping a chain of additions, which would spill the sums.
HWY_INLINE Lanes pinned(Lanes v) {
#ifdef KINFILL_X86
  asm("" : "+v"(v.raw));
#endif
  return v;
}

HWY_INLINE Lanes low_bytes(Lanes v) { return hn::And(v, hn::Set(kLaneTag, 0xFF)); }
HWY_INLINE Lanes high_bytes(Lanes v) { return hn::ShiftRight<8>(v); }

/// In each lane, the dot product of its two bytes: unsigned in `a`, signed in `b`.
HWY_INLINE Lanes dot_bytes(Lanes a, Lanes b) {
#ifdef KINFILL_X86
  return Lanes{KINFILL_X86(maddubs_epi16)(a.raw, b.raw)};
#else
  const auto widen = [](Lanes bytes) {
    const Lanes sign = hn::Set(kLaneTag, 0x80);
    return hn::Sub(hn::Xor(bytes, sign), sign);
  };
  return hn::Add(hn::Mul(low_bytes(a), widen(low_bytes(b))),
                 hn::Mul(high_bytes(a), widen(high_bytes(b))));
#endif
}

#if HWY_TARGET != HWY_SCALAR

inline constexpr hn::Repartition<std::uint8_t, LaneTag> kByteTag;

/// Copies a lane, which `twice` holds twice, to the whole vector. It is a plain load on x86.
HWY_INLINE Lanes spread(std::uint32_t twice) {
  return hn::BitCast(kLaneTag, hn::Set(hn::Repartition<std::uint32_t, LaneTag>(), twice));
}

/// Byte by byte, `max(0, a - b)`.
HWY_INLINE Lanes excess_bytes(Lanes a, Lanes b) {
  return hn::BitCast(kLaneTag,
                     hn::SaturatedSub(hn::BitCast(kByteTag, a), hn::BitCast(kByteTag, b)));
}

/// Byte by byte, `sum + table[index]` modulo 256.
HWY_INLINE Lanes add_entries(Lanes sum, const std::array<std::uint8_t, 16>& table, Lanes index) {
  const auto entries =
      hn::TableLookupBytes(hn::LoadDup128(kByteTag, table.data()), hn::BitCast(kByteTag, index));
  return hn::BitCast(kLaneTag, hn::Add(hn::BitCast(kByteTag, sum), entries));
}

/// Byte by byte, `counts + (a == b)`.
HWY_INLINE Lanes count_equal_bytes(Lanes counts, Lanes a, Lanes b) {
  const auto equal = hn::Eq(hn::BitCast(kByteTag, a), hn::BitCast(kByteTag, b));
  return hn::BitCast(kLaneTag,
                     hn::Sub(hn::BitCast(kByteTag, counts), hn::VecFromMask(kByteTag, equal)));
}

#else  // The same four for a vector of one lane, which Highway cannot view as bytes.

HWY_INLINE Lanes spread(std::uint32_t twice) { return hn::Set(kLaneTag, static_cast<Lane>(twice)); }

HWY_INLINE Lanes excess_bytes(Lanes a, Lanes b) {
  return hn::Or(hn::SaturatedSub(low_bytes(a), low_bytes(b)),
                hn::ShiftLeft<8>(hn::SaturatedSub(high_bytes(a), high_bytes(b))));
}

HWY_INLINE Lanes add_entries(Lanes sum, const std::array<std::uint8_t, 16>& table, Lanes index) {
  const int low = (sum.raw + table[index.raw & 0xF]) & 0xFF;
  const int high = (sum.raw >> 8) + table[index.raw >> 8];
  return hn::Set(kLaneTag, static_cast<Lane>(high << 8 | low));
}

HWY_INLINE Lanes count_equal_bytes(Lanes counts, Lanes a, Lanes b) {
  const int difference = a.raw ^ b.raw;
  const int added = (difference % 256 == 0 ? 1 : 0) + (difference < 256 ? 256 : 0);
  return hn::Set(kLaneTag, static_cast<Lane>(counts.raw + added));
}

#endif

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
