#include "schema/levels.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/table.hpp"
#include "io/number.hpp"
#include "schema/spelling.hpp"

namespace kinfill::schema {
namespace {

constexpr std::array kBooleans{"True", "False", "true", "false", "TRUE", "FALSE"};

}  // namespace

void Levels::add(const std::string& level, std::uint64_t uses) {
  if (level.empty() || too_many()) return;
  const auto [entry, is_new] = entries_.try_emplace(level);
  entry->second.uses += uses;
  if (is_new) bytes_ += level.size();
}

void Levels::settle(const Collectives& comm) {
  const auto packed = [&] {
    MessageWriter writer;
    for (const auto& [level, entry] : entries_) writer.put_array(level);
    return writer.finish();
  };
  const auto add_all = [&](const Bytes& bytes) {
    for (MessageReader reader(bytes); !reader.done();) {
      const auto level = reader.get_array<char>();
      add({level.begin(), level.end()}, 0);
    }
  };
  pool(comm, packed, add_all);

  std::vector<std::pair<double, std::string>> sorted;
  for (const auto& [level, entry] : entries_)
    sorted.emplace_back(io::parse_number(level).value_or(kInfinity), level);
  std::ranges::sort(sorted);
  for (auto& [value, level] : sorted) all_.push_back(std::move(level));
  number_all();
}

void Levels::merge_spellings(const Collectives& comm) {
  Collectives::Words uses;
  for (const std::string& level : all_) uses.push_back(entries_[level].uses);
  comm.sum_words(uses);
  const auto uses_of = [&](const std::string& level) { return uses[entries_[level].code]; };
  // Only the training table has a say, so that a saved model reads new rows in the same way.
  std::vector<std::string> trained;
  std::ranges::copy_if(all_, std::back_inserter(trained), uses_of);
  if (trained.size() > kMostRespelled) return;
  std::ranges::stable_sort(trained, std::greater(), uses_of);
  for (const std::string& level : trained) by_plain_spelling_.emplace(plain_spelling(level), level);
  for (const std::string& level : trained) {
    if (!is_plain_words(level)) by_plain_spelling_.erase(plain_spelling(level));
  }

  std::erase_if(all_, [&](const std::string& level) {
    const std::string& usual = usual_spelling(level);
    if (usual != level) variants_.emplace_back(level, usual);
    return usual != level;
  });
  number_all();
}

void Levels::merge_booleans(const Collectives& comm) {
  std::vector<std::string> present;
  Collectives::Words uses;
  for (const char* spelling : kBooleans) {
    if (entries_.contains(spelling)) uses.push_back(entries_[present.emplace_back(spelling)].uses);
  }
  if (present.size() < 2) return;
  comm.sum_words(uses);
  for (std::size_t i = 0; i < present.size(); ++i) {
    for (std::size_t usual = 0; uses[i] == 0 && usual < present.size(); ++usual) {
      if (uses[usual] == 0 || !io::equal_but_for_case(present[i], present[usual])) continue;
      std::erase(all_, present[i]);
      variants_.emplace_back(present[i], present[usual]);
      break;
    }
  }
  number_all();
}

void Levels::number_all() {
  for (std::uint32_t code = 0; code < all_.size(); ++code) entries_[all_[code]].code = code;
  for (const auto& [variant, usual] : variants_) entries_[variant].code = entries_[usual].code;
}

const std::string& Levels::usual_spelling(const std::string& level) const {
  if (by_plain_spelling_.empty() || !is_plain_words(level)) return level;
  const auto found = by_plain_spelling_.find(plain_spelling(level));
  return found == by_plain_spelling_.end() ? level : found->second;
}

std::uint32_t Levels::code_of(const std::string& level) const {
  if (const auto found = entries_.find(level); found != entries_.end()) return found->second.code;
  if (const std::string& usual = usual_spelling(level); usual != level) return code_of(usual);
  for (const char* spelling : kBooleans) {
    if (io::equal_but_for_case(level, spelling) && entries_.contains(spelling))
      return code_of(spelling);
  }
  return static_cast<std::uint32_t>(all_.size() + (level.empty() ? 0 : 1));
}

}  // namespace kinfill::schema
