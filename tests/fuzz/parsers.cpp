#include "fuzz/parsers.hpp"

#include <csv.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "io/csv/census.hpp"
#include "io/csv/dialect.hpp"
#include "io/csv/splitter.hpp"
#include "io/hdf5/conventions/pickle.hpp"
#include "io/number.hpp"

namespace kinfill::testing {
namespace {

using Records = std::vector<std::vector<std::string>>;

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

void check_number(std::string_view text) {
  const io::csv::Form form = io::csv::classify(text);
  for (const char mark : {'.', ','}) {
    const std::optional<double> number = io::parse_number(text, mark);
    const bool expected =
        form != io::csv::kText && form != (mark == '.' ? io::csv::kComma : io::csv::kPoint);
    require(number.has_value() == expected, "the census and the reader agree on what is a number");
    if (!number) continue;
    std::string written;
    io::append_number(written, *number, mark);
    require(io::parse_number(written, mark) == number, "a number reads back exactly");
  }
}

std::optional<Records> by_splitter(std::string_view text, char separator) {
  Records records;
  io::csv::Splitter splitter(separator);
  try {
    while (!text.empty()) {
      const auto fields = splitter.next(text);
      if (io::csv::is_empty(fields)) continue;
      auto& record = records.emplace_back();
      for (const io::csv::Field& field : fields) record.emplace_back(field.text);
    }
  } catch (const io::csv::Malformed&) {
    return {};
  }
  return records;
}

std::optional<Records> by_libcsv(std::string_view text, char separator) {
  Records records(1);
  const auto field = [](void* bytes, std::size_t size, void* to) {
    std::string cell(static_cast<const char*>(bytes), size);
    cell.erase(cell.find_last_not_of(" \t") + 1).erase(0, cell.find_first_not_of(" \t"));
    static_cast<Records*>(to)->back().push_back(cell);
  };
  const auto end = [](int /*by*/, void* to) { static_cast<Records*>(to)->emplace_back(); };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  const bool sound =
      csv_parse(&parser, text.data(), text.size(), field, end, &records) == text.size() &&
      csv_fini(&parser, field, end, &records) == 0;
  csv_free(&parser);
  std::erase_if(
      records, [](const auto& record) { return std::ranges::all_of(record, &std::string::empty); });
  return sound ? std::optional(records) : std::nullopt;
}

}  // namespace

void check_parsers(std::string_view bytes) {
  static_cast<void>(io::unpickle_names(bytes));
  if (const auto strict = by_libcsv(bytes, ';')) {
    require(by_splitter(bytes, ';') == strict, "the splitter agrees with libcsv");
  }
  for (const bool whole : {true, false}) {
    io::csv::DialectOptions given;
    if (bytes.size() % 4 == 0) given.header_lines = bytes.size() % 3;
    try {
      const io::csv::Dialect dialect = io::csv::sniff(bytes, whole, given, {});
      require(!dialect.names.empty() && dialect.first_row_at <= bytes.size(),
              "a dialect fits its file");
      for (const auto& record : by_splitter(bytes, dialect.separator).value_or(Records{})) {
        for (const std::string& cell : record) check_number(cell);
      }
    } catch (const io::csv::Malformed& fault) {
      require(fault.at >= bytes.begin() && fault.at <= bytes.end(), "a fault lies in its file");
    }
  }
}

}  // namespace kinfill::testing

/// libFuzzer's way in.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  kinfill::testing::check_parsers({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
