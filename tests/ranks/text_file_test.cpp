#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <random>

#include "core/failure.hpp"
#include "io/csv/cutting.hpp"
#include "io/deflate.hpp"
#include "kinfill/error.hpp"
#include "mpi/communicator.hpp"

namespace kinfill::io::csv {
namespace {

/// Each rank has its own copy of the file.
class TextFiles : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  void write(std::string_view text) const { std::ofstream(path, std::ios::binary) << text; }

  [[nodiscard]] std::vector<Piece> cut(const Collectives& ranks, std::uint64_t section) const {
    TextFile file(path, path);
    const auto no_footer = [](std::string_view /*text*/) { return Footer(); };
    return Cutting{file, ',', no_footer, [] {}, section}.cut_from(ranks, 0);
  }

  const Path path = ::testing::TempDir() + "kinfill-text-" + std::to_string(getpid());
  const mpi::Communicator comm{MPI_COMM_WORLD};
};

std::string random_records(std::uint64_t seed, std::size_t bytes, bool quoted) {
  const std::array<std::string, 4> odd{"\"a\nb\"", "\"\r\n1,2\n\"\"\n\"", "5\" disk",
                                       std::string(3000, 'x')};
  const std::array ends{"\n", "\r\n", "\r"};
  std::mt19937_64 random(seed);
  std::string text;
  while (text.size() < bytes) {
    text += std::to_string(random() % 100'000) + ',';
    if (quoted) text += odd[random() % 200 == 0 ? 3 : random() % 3];
    text += ends[random() % ends.size()];
  }
  return text;
}

TEST_F(TextFiles, AreCutBetweenRecordsAndAlikeOnAnyRanks) {
  for (const std::uint64_t seed : {0, 1, 2, 3}) {
    const std::string text = random_records(seed, 600'000, seed > 0);
    write(text);
    const std::uint64_t section = seed == 3 ? 1999 : 20'001;
    const std::vector<Piece> pieces = cut(comm, section);
    EXPECT_GT(pieces.size(), 10U);
    EXPECT_TRUE(std::ranges::equal(pieces, cut(kAlone, section), {}, &Piece::bytes, &Piece::bytes));

    Splitter splitter(',');
    std::string_view rest = text;
    std::uint64_t line = 1;
    for (const Piece& piece : pieces) {
      ASSERT_EQ(piece.bytes.begin, text.size() - rest.size());
      EXPECT_EQ(piece.first_line, line);
      while (text.size() - rest.size() < piece.bytes.end) splitter.next(rest);
      line += count_lines(std::string_view(text).substr(piece.bytes.begin, piece.bytes.size()));
    }
    EXPECT_EQ(pieces.back().bytes.end, text.size());
  }
}

TEST_F(TextFiles, HaveAFaultInALaterSectionNamedByItsLine) {
  const std::string start = random_records(1, 100'000, true) + "1,2\n";
  write(start + "\"a\"b,1\n" + random_records(2, 400'000, true));
  try {
    static_cast<void>(cut(comm, 20'000));
    ADD_FAILURE();
  } catch (const AgreedFailure& failure) {
    const std::string place = ": line " + std::to_string(1 + count_lines(start)) + ": a quoted";
    EXPECT_NE(std::string(failure.what()).find(place), std::string::npos) << failure.what();
  }
}

TEST_F(TextFiles, CanBeEnteredAtTheAccessPointsOfAGzip) {
  if (comm.size() > 1) GTEST_SKIP() << "one rank is enough";
  const std::string text = random_records(4, 7 * kMiB, false);
  std::string packed;
  for (Range rest{0, text.size()}; !rest.empty();) {
    const Range member = rest.take(3 * kMiB);
    const auto bytes = deflate(std::as_bytes(std::span(text).subspan(member.begin, member.size())),
                               Wrapper::gzip, 1);
    packed.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  write(packed + std::string(9, '\0'));
  TextFile first(path, path);
  first.gzip()->note_points();
  EXPECT_TRUE(first.read({0, 8 * kMiB}) == text);
  const auto points = std::make_shared<GzipReader::AccessPoints>(first.gzip()->take_points());
  ASSERT_EQ(points->size(), 3U);

  // Damage near the start shows that these reads do not go through it.
  packed.replace(1000, 100, 100, 'x');
  write(packed);
  TextFile second(path, path);
  second.gzip()->use_points(points);
  for (const std::uint64_t begin : {6 * kMiB + 5, 5 * kMiB / 2, points->at(1).unpacked}) {
    second.release();
    EXPECT_TRUE(second.read({begin, begin + 3 * kMiB}) == text.substr(begin, 3 * kMiB)) << begin;
  }
  EXPECT_THROW(static_cast<void>(second.read({0, 4 * kMiB})), InputError);
}

}  // namespace
}  // namespace kinfill::io::csv
