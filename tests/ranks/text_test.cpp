#include <gtest/gtest.h>

#include <array>
#include <random>

#include "fuzz/parsers.hpp"
#include "io/hdf5/conventions/pickle.hpp"
#include "io/number.hpp"
#include "support/random_tables.hpp"

namespace kinfill::io {
namespace {

TEST(Number, IsReadAsSpreadsheetsWriteIt) {
  for (const char* text :
       {"-1234.5", "-1,234.50", "-1 234.5", "-1'234.5", "\u22121234.5", "(1,234.5)", "-$1,234.50",
        "$-1234.5", "$ (1,234.50)", "-1.2345E+03", "-123450%", "1234.5-"}) {
    EXPECT_EQ(parse_number(text), -1234.5) << text;
  }
  for (const char* text : {"1234,5", "+1.234,5", "1\u00A0234,50 \u20AC", "1,2345e3"}) {
    EXPECT_EQ(parse_number(text, ','), 1234.5) << text;
  }
  EXPECT_EQ(parse_number("12,34,567"), 1234567);
  EXPECT_EQ(parse_number("14.3%"), 0.143);
  EXPECT_EQ(parse_number("1e-999"), 0);
  EXPECT_EQ(parse_number("1e999"), kInfinity);
}

TEST(Number, IsNotReadIntoOtherText) {
  for (const char* text : {"", "-", ".", "$", "nan", "1,5", "0,123", "1234,567", "1 2", "1.2.3",
                           "2024-01-02", "12:30", "0x10", "1e", "+-1", "5 kg", "<0.1", "1/2"}) {
    EXPECT_FALSE(parse_number(text)) << text;
  }
}

TEST(Number, KnowsWhichIntegersADoubleMayNotHold) {
  EXPECT_FALSE(is_beyond_doubles("-009007199254740992"));
  EXPECT_TRUE(is_beyond_doubles("-9007199254740993"));
  EXPECT_FALSE(is_beyond_doubles("0.9007199254740993"));
}

TEST(Pickle, GivesNamesAndRunsNothing) {
  using Names = std::vector<std::string>;
  EXPECT_EQ(unpickle_names("(lp0\nV\xB5g\np1\na(g1\nV\\u03a9\np2\ntp3\naI7\na."),
            (Names{"\u00B5g", "\u00B5g.\u03A9", "7"}));
  EXPECT_EQ(unpickle_names("(lp0\ncos\nsystem\n(Vls\ntRa."), Names{});
}

TEST(Parsers, KeepTheirPromisesOnAnyText) {
  constexpr std::array kWords{",",    ",",    ";",    ";",    "\t", " ",    "\n",     "\n",
                              "\r\n", "\r",   "\"",   "\"\"", "1",  "23",   "456",    ".",
                              "-",    "e",    "%",    "NA",   "x",  "sep=", "(lp0\n", "(",
                              "t",    "V\\u", "p1\n", "g1\n", "# "};
  std::mt19937_64 random(1);
  for (std::uint64_t i = 0; i < testing::seed_count(10000); ++i) {
    std::string text;
    for (std::uint64_t left = random() % 30; left > 0; --left)
      text += kWords[random() % kWords.size()];
    ASSERT_NO_THROW(testing::check_parsers(text)) << text;
  }
}

}  // namespace
}  // namespace kinfill::io
