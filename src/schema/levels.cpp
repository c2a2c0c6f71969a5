#include "schema/levels.hpp"

#include <algorithm>
#include <utility>

#include "core/table.hpp"
#include "io/number.hpp"

namespace kinfill::schema {

void Levels::add(const std::string& level) {
  if (!level.empty() && !too_many() && codes_.emplace(level, 0).second) bytes_ += level.size();
}

void Levels::settle(const Collectives& comm) {
  const auto packed = [&] {
    MessageWriter writer;
    for (const auto& [level, code] : codes_) writer.put_array(level);
    return writer.finish();
  };
  const auto add_all = [&](const Bytes& bytes) {
    for (MessageReader reader(bytes); !reader.done();) {
      const auto level = reader.get_array<char>();
      add({level.begin(), level.end()});
    }
  };
  pool(comm, packed, add_all);

  std::vector<std::pair<double, std::string>> sorted;
  for (const auto& [level, code] : codes_)
    sorted.emplace_back(io::parse_number(level).value_or(kInfinity), level);
  std::ranges::sort(sorted);
  for (auto& [value, level] : sorted) {
    codes_[level] = static_cast<std::uint32_t>(all_.size());
    all_.push_back(std::move(level));
  }
}

std::uint32_t Levels::code_of(const std::string& level) const {
  if (const auto found = codes_.find(level); found != codes_.end()) return found->second;
  for (const char* spelling : {"True", "False", "true", "false", "TRUE", "FALSE"}) {
    if (io::equal_but_for_case(level, spelling) && codes_.contains(spelling))
      return codes_.at(spelling);
  }
  return static_cast<std::uint32_t>(all_.size() + (level.empty() ? 0 : 1));
}

}  // namespace kinfill::schema
