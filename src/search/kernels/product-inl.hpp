// The product filter; product_codes.hpp explains it. Included once for each instruction set.
#if defined(KINFILL_SEARCH_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef KINFILL_SEARCH_PRODUCT_INL
#undef KINFILL_SEARCH_PRODUCT_INL
#else
#define KINFILL_SEARCH_PRODUCT_INL
#endif

#include "search/filters/product_queries.hpp"
#include "search/kernels/stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace kinfill::HWY_NAMESPACE {

template <std::size_t kRows>
class ProductFilter {
 public:
  using Bound = product::QueryCodes;

  HWY_INLINE ProductFilter(Batch& batch, const product::LeafCodes& codes)
      : queries_(batch.products), leaf_(codes), stage_columns_(batch.stage_columns) {}

  [[nodiscard]] HWY_INLINE const Bound& bound() const { return queries_; }

  [[nodiscard]] HWY_INLINE std::size_t stage_length(std::size_t /*begin*/) const {
    return stage_columns_;
  }

  HWY_INLINE void begin(Range stage, std::size_t /*slot*/) {
    const std::size_t first = stage.begin / product::kSectionColumns;
    stages_ = queries_.stages(stage.begin / stage_columns_);
    sections_ = queries_.sections(stage.begin / stage_columns_);
    section_count_ = product::sections_in(stage.size());
    donors_ = leaf_.sections + first * product::kSectionSize * kHalfRows;
    squares_ = leaf_.squares + stage.begin * kRows;
    const Lane* norms = leaf_.norms + first * kRows;
    for (std::size_t row = 0; row < kRows; ++row) {
      norms_[row] = norms[section_count_ * kRows + row] - norms[row];
    }
  }

  HWY_INLINE void sum(Range /*stage*/, std::size_t slot, std::size_t /*next_slot*/,
                      Totals& totals) {
    const product::QueryCodes::Stage& stage = stages_[slot];
    const std::span sections(sections_ + slot * (stage_columns_ / product::kSectionColumns),
                             section_count_);
    for (std::size_t row = 0; row < kHalfRows; row += kHalf * kLanes) {
      // The first half of the vectors hold rows of the leaf's first half.
      const auto row_of = [row](std::size_t v) {
        return row + v % kHalf * kLanes + v / kHalf * kHalfRows;
      };
      Sums sums = for_donor_gaps(stage, sections, row);
      const Lanes constant = spread(stage.constant);
      for (std::size_t v = 0; v < sums.size(); ++v) {
        sums[v] = hn::Add(sums[v], hn::Add(constant, hn::Load(kLaneTag, &norms_[row_of(v)])));
      }

      const Lane* donors = donors_ + product::kPairsAt * kHalfRows;
      for (const product::QueryCodes::Section& section : sections) {
        HWY_UNROLL(4)
        for (std::size_t pair = 0; pair < section.pairs.size(); ++pair) {
          const Lanes query = spread(section.pairs[pair]);
          HWY_UNROLL(8)
          for (std::size_t v = 0; v < sums.size(); ++v) {
            const Lanes codes = hn::Load(kLaneTag, donors + pair * kRows + row_of(v));
            sums[v] = pinned(hn::Add(sums[v], dot_bytes(query, codes)));
          }
        }
        donors += product::kSectionSize * kHalfRows;
      }

      for (bits::Word rest = stage.gaps; rest != 0; rest &= rest - 1) {
        const auto column = static_cast<std::size_t>(std::countr_zero(rest));
        HWY_UNROLL(8)
        for (std::size_t v = 0; v < sums.size(); ++v) {
          sums[v] = hn::Sub(sums[v], hn::Load(kLaneTag, squares_ + column * kRows + row_of(v)));
        }
      }

      const Lanes bias = spread(stage.bias);
      for (Lanes& sum : sums) sum = hn::SaturatedSub(sum, bias);
      totals.add(sums, row_of);
    }
  }

 private:
  static constexpr std::size_t kHalfRows = kRows / 2;
  static constexpr std::size_t kHalf = kVectorsAtOnce<kRows> / 2;
  using Sums = std::array<Lanes, 2 * kHalf>;

  /// What each donor's own gaps add, by the query's tables. Here a lane serves two rows.
  [[nodiscard]] HWY_INLINE Sums
  for_donor_gaps(const product::QueryCodes::Stage& stage,
                 std::span<const product::QueryCodes::Section> sections, std::size_t row) const {
    std::array<Lanes, kHalf> entries;
    entries.fill(spread(stage.table_start));
    const Lane* gap_bits = donors_ + product::kGapBitsAt * kHalfRows + row;
    for (const product::QueryCodes::Section& section : sections) {
      HWY_UNROLL(2)
      for (std::size_t quad = 0; quad < section.tables.size(); ++quad) {
        HWY_UNROLL(4)
        for (std::size_t v = 0; v < kHalf; ++v) {
          const Lanes index = hn::Load(kLaneTag, gap_bits + quad * kHalfRows + v * kLanes);
          entries[v] = pinned(add_entries(entries[v], section.tables[quad], index));
        }
      }
      gap_bits += product::kSectionSize * kHalfRows;
    }
    Sums sums;
    const Lanes unit = spread(stage.unit);
    for (std::size_t v = 0; v < kHalf; ++v) {
      sums[v] = hn::Mul(low_bytes(entries[v]), unit);
      sums[v + kHalf] = hn::Mul(high_bytes(entries[v]), unit);
    }
    return sums;
  }

  alignas(kBlockBytes) std::array<Lane, kRows> norms_;
  product::QueryCodes& queries_;
  const product::LeafCodes& leaf_;
  std::size_t stage_columns_;
  // Of the current stage:
  const product::QueryCodes::Stage* stages_ = nullptr;
  const product::QueryCodes::Section* sections_ = nullptr;
  std::size_t section_count_ = 0;
  const Lane* donors_ = nullptr;
  const Lane* squares_ = nullptr;
};

template <std::size_t kRows>
HWY_NOINLINE void play_product_rows(const Scan& scan, Players& players,
                                    const product::LeafCodes& codes) {
  ProductFilter<kRows> filter(scan.batch, codes);
  play_stages<kRows>(scan, players, filter);
}

HWY_INLINE void play_products(const Scan& scan, Players& players) {
  const product::LeafCodes& codes = (*scan.codes.products)[scan.leaf];
  codes.rows == kLeafRows ? play_product_rows<kLeafRows>(scan, players, codes)
                          : play_product_rows<kLeafRows / 2>(scan, players, codes);
}

inline void scan_products(const Visit& visit, const Slots& active) {
  product::QueryCodes& queries = visit.batch.products;
  Players players;
  for (const std::size_t slot : bits::Members(active))
    players.add(slot, queries.ceiling_for_any_row(slot, visit.limit(slot)));
  play_products(visit, players);
  if (players.count == 0) return;
  const Slots improved = refine(visit, queries, players);
  for (const std::size_t slot : bits::Members(improved))
    queries.follow(slot, tightest_limit(visit.batch.gaps(slot)));
}

}  // namespace kinfill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
