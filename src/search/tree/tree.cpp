#include "search/tree/tree.hpp"

#include <algorithm>
#include <functional>
#include <memory>

#include "core/parallel.hpp"
#include "core/select.hpp"

namespace kinfill {
namespace {

constexpr std::size_t kLeastSample = 48;
constexpr std::size_t kMostSample = 512;
constexpr std::size_t kRowsPerTask = 2048;
constexpr std::size_t kRowsPerScoringTask = 32768;
/// Below this depth every split is an even one, which bounds the recursion on any data.
constexpr std::size_t kDeepestUnevenSplit = 64;

struct Entry {
  float score;
  LocalRow row;
};

struct Draft {
  Split split;
  std::span<Entry> entries;
  std::array<std::unique_ptr<Draft>, kBranches> children;
};

class Builder {
 public:
  Builder(TableView table, const ColumnOrder& order, std::size_t leaf_rows)
      : table_(table), order_(order), columns_(order.leading()), leaf_rows_(leaf_rows) {}

  void build(Draft& root) {
#pragma omp parallel if (root.entries.size() > kRowsPerTask)
#pragma omp single
    failure_.guard([&] { grow(root, 0); });
    failure_.rethrow();
  }

 private:
  void grow(Draft& node, std::size_t depth) {
    if (node.entries.size() <= leaf_rows_) {
      std::ranges::sort(node.entries, {}, &Entry::row);
      return;
    }
    const auto parts = divide(node, depth);
    for (std::size_t branch = 0; branch < kBranches; ++branch) {
      if (parts[branch].empty()) continue;
      node.children[branch] = std::make_unique<Draft>();
      Draft* child = node.children[branch].get();
      child->entries = parts[branch];
#pragma omp task if (child->entries.size() > kRowsPerTask)
      failure_.guard([&] { grow(*child, depth + 1); });
    }
  }

  std::array<std::span<Entry>, kBranches> divide(Draft& node, std::size_t depth) const {
    const std::span<Entry> entries = node.entries;
    const bool even = depth > kDeepestUnevenSplit;
    const bool by_group = mixes_groups(entries);
    if (by_group) {
      node.split.axis = {order_.metric().group_column().value_or(0), 0, 1};
    } else {
      node.split = propose(entries);
    }
    if (even) node.split.axis.reset();
    score(node.split, entries);

    // The sample has seen the column, but perhaps in one row only.
    const auto lacking = std::partition(entries.begin(), entries.end(),
                                        [](Entry e) { return !std::isnan(e.score); });
    std::span<Entry> scored(entries.begin(), lacking);
    if (scored.size() < 2) {
      node.split.axis.reset();
      score(node.split, entries);
      scored = entries;
    }
    const std::size_t low = cut(node.split, scored, even, by_group ? 1 : leaf_rows_ / 4);
    const std::size_t high = scored.size() - low;
    const std::span<Entry> others = entries.subspan(low);
    std::rotate(others.begin(), others.begin() + static_cast<std::ptrdiff_t>(high), others.end());
    return {entries.first(low), others.first(others.size() - high), others.last(high)};
  }

  [[nodiscard]] bool mixes_groups(std::span<const Entry> entries) const {
    const Metric& metric = order_.metric();
    return metric.group_column() && std::ranges::any_of(entries, [&](Entry entry) {
             return metric.group_of(table_[entry.row]) !=
                    metric.group_of(table_[entries.front().row]);
           });
  }

  [[nodiscard]] Split propose(std::span<const Entry> entries) const {
    const std::size_t count =
        std::min(entries.size(), std::clamp(entries.size() / 16, kLeastSample, kMostSample));
    std::vector<double> cells;
    cells.reserve(count * columns_.size());
    for (std::size_t i = 0; i < count; ++i) {
      const auto row = table_[entries[sample_place(i, count, entries.size())].row];
      for (const std::uint32_t column : columns_) cells.push_back(row[column]);
    }
    const double fewest_lacking =
        static_cast<double>(leaf_rows_) / 2 / static_cast<double>(entries.size());
    return choose_split({cells.data(), count, columns_.size()}, order_, fewest_lacking);
  }

  void score(const Split& split, std::span<Entry> entries) const {
    const std::size_t tasks = divide_up(entries.size(), kRowsPerScoringTask);
#pragma omp taskloop shared(split) if (tasks > 1)
    for (std::size_t task = 0; task < tasks; ++task) {
      const Range part = Range{0, entries.size()}.part(task, tasks);
      for (Entry& entry : entries.subspan(part.begin, part.size())) {
        entry.score = static_cast<float>(std::clamp(split.score(table_[entry.row]), -1e38, 1e38));
      }
    }
  }

  /// Moves the low entries to the front, sets the threshold, and returns how many they are.
  /// To keep equal values together, it may leave as few as `fewest` on one side.
  std::size_t cut(Split& split, std::span<Entry> entries, bool even, std::size_t fewest) const {
    const std::size_t size = entries.size();
    std::size_t low = size / 2;
    if (!split.axis && !even) {  // A line is cut between its two groups.
      const auto below = std::ranges::count_if(entries, [](Entry e) { return e.score < 0; });
      low = std::clamp(static_cast<std::size_t>(below), size / 4, size - size / 4);
    }
    const std::size_t unit = size > leaf_rows_ ? leaf_rows_ : 1;
    low = std::clamp((low + unit / 2) / unit * unit, unit, (size - 1) / unit * unit);

    const auto middle = entries.begin() + static_cast<std::ptrdiff_t>(low);
    std::ranges::nth_element(entries, middle, {}, &Entry::score);
    const float pivot = middle->score;
    split.threshold = pivot;
    const auto at_pivot = [&](Entry e) { return e.score == pivot; };
    if (even || std::none_of(entries.begin(), middle, at_pivot)) return low;

    // Equal values stay together if they can, or both boxes would contain that value.
    const auto first = std::partition(entries.begin(), middle, std::not_fn(at_pivot));
    const auto last = std::partition(middle, entries.end(), at_pivot);
    const auto before = static_cast<std::size_t>(first - entries.begin());
    const auto after = static_cast<std::size_t>(entries.end() - last);
    if (std::max(before, after) < std::max<std::size_t>(1, fewest)) return low;
    if (before >= after) {
      split.threshold = std::nextafter(pivot, -1e38F);
      return before;
    }
    split.threshold = std::nextafter(pivot, 1e38F);
    return size - after;
  }

  TableView table_;
  const ColumnOrder& order_;
  std::span<const std::uint32_t> columns_;
  std::size_t leaf_rows_;
  FirstException failure_;
};

NodeId flatten(Draft& draft, const Entry* first_entry, std::vector<Tree::Node>& nodes) {
  const auto id = static_cast<NodeId>(nodes.size());
  nodes.push_back({.split = std::move(draft.split),
                   .first_member = static_cast<LocalRow>(draft.entries.data() - first_entry),
                   .member_count = static_cast<LocalRow>(draft.entries.size())});
  for (std::size_t branch = 0; branch < kBranches; ++branch) {
    if (!draft.children[branch]) continue;
    const NodeId child = flatten(*draft.children[branch], first_entry, nodes);
    nodes[id].children[branch] = child;
    draft.children[branch].reset();
  }
  nodes[id].end = static_cast<NodeId>(nodes.size());
  return id;
}

}  // namespace

Tree::Tree(TableView table, std::vector<LocalRow> rows, const ColumnOrder& order,
           std::size_t leaf_rows)
    : members_(std::move(rows)) {
  Buffer<Entry> entries(members_.size());
  std::ranges::transform(members_, entries.data(), [](LocalRow row) { return Entry{0, row}; });
  Draft root{{}, entries.span(), {}};
  Builder(table, order, leaf_rows).build(root);
  flatten(root, entries.data(), nodes_);
  std::ranges::transform(entries.span(), members_.begin(), &Entry::row);
}

NodeId Tree::home_of(std::span<const double> query) const {
  NodeId id = 0;
  while (!nodes_[id].is_leaf()) id = nodes_[id].children[nodes_[id].split.nearer(query)];
  return id;
}

NodeId Tree::place_of(std::span<const double> row) const {
  NodeId id = 0;
  while (!nodes_[id].is_leaf()) {
    const Node& node = nodes_[id];
    const bool lacks = node.children[kLacking] != kNoChild && is_gap(node.split.score(row));
    id = node.children[lacks ? kLacking : node.split.nearer(row)];
  }
  return id;
}

}  // namespace kinfill
