#pragma once

#include <memory>
#include <optional>

#include "search/filters/category_codes.hpp"
#include "search/filters/fine_codes.hpp"
#include "search/filters/interval_codes.hpp"
#include "search/filters/product_codes.hpp"
#include "search/filters/stage_tuner.hpp"

namespace kinfill {

/// A shard's rows in the formats that its filter reads. It has at most one of the first two.
struct ShardCodes {
  std::optional<interval::Donors> intervals;
  std::optional<product::Donors> products;
  std::optional<fine::Donors> fine;
  std::optional<category::Donors> categories;
  std::unique_ptr<StageTuner> tuner = std::make_unique<StageTuner>();
};

}  // namespace kinfill
