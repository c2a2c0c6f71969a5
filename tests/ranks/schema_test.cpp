#include <gtest/gtest.h>

#include "kinfill/error.hpp"
#include "mpi/communicator.hpp"
#include "schema/levels.hpp"
#include "schema/names.hpp"

namespace kinfill::schema {
namespace {

using Columns = std::vector<std::uint32_t>;

Columns picked(const Names& names, const std::string& list) {
  const std::vector<bool> flags = pick(names, {list}, "--columns");
  Columns columns;
  for (std::uint32_t j = 0; j < flags.size(); ++j) {
    if (flags[j]) columns.push_back(j);
  }
  return columns;
}

TEST(Names, ArePickedByNamePatternNumberOrRange) {
  const Names names{"ID", "LFQ a", "LFQ b", "x,y", "0"};
  EXPECT_EQ(picked(names, "id"), Columns{0});
  EXPECT_EQ(picked(names, "LFQ.*"), (Columns{1, 2}));
  EXPECT_EQ(picked(names, "x,y"), Columns{3});
  EXPECT_EQ(picked(names, "1, 3-"), (Columns{1, 3, 4}));
  EXPECT_THROW(picked(names, "0"), InputError);  // A name, and another column's number.
  EXPECT_THROW(picked(names, "5"), InputError);
}

TEST(Names, AListPicksTheColumnsThatItWasMadeFrom) {
  const Names names{"a", "", "a", "2", "x,y", "-v", "b", "c", "0"};
  for (std::uint32_t set = 1; set < 1U << names.size(); ++set) {
    Columns columns;
    for (std::uint32_t j = 0; j < names.size(); ++j) {
      if ((set >> j & 1) != 0) columns.push_back(j);
    }
    ASSERT_EQ(picked(names, list_of(names, columns)), columns) << list_of(names, columns);
  }
}

TEST(Names, PairUpExactlyBeforeInAnyCase) {
  using Pairs = std::vector<std::optional<std::uint32_t>>;
  EXPECT_EQ(pair_up({"x", "Age", "age", "x", "z", "B"}, {"age", "b", "x", "AGE", "x"}),
            (Pairs{2, 3, 0, 4, std::nullopt, 1}));
  EXPECT_EQ(pair_up({"a", "b"}, {"", ""}), (Pairs{0, 1}));
  EXPECT_EQ(pair_up({"a", "b"}, {""}), Pairs(2));
}

TEST(Levels, AreNumberedAlikeOnEveryRank) {
  const mpi::Communicator comm(MPI_COMM_WORLD);
  const Names all{"9", "10", "Zebra", "apple"};
  Levels levels;
  levels.add("");
  for (std::size_t i = comm.rank(); i < all.size(); i += comm.size()) levels.add(all[3 - i]);
  levels.settle(comm);
  EXPECT_EQ(levels.all(), all);
  EXPECT_EQ(levels.code_of("Zebra"), 2U);
  EXPECT_EQ(levels.code_of(""), 4U);
}

}  // namespace
}  // namespace kinfill::schema
