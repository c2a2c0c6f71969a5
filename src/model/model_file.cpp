#include "model/model_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <memory>
#include <numeric>
#include <system_error>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "impute/check.hpp"
#include "kinfill/error.hpp"
#include "method/option_table.hpp"
#include "schema/spelling.hpp"

namespace kinfill::model {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;
constexpr auto kMagic = std::bit_cast<Word>(std::array{'\0', 'K', 'F', 'M', 'O', 'D', 'E', 'L'});
constexpr Word kFormat = 3;
/// The magic, the format, and the length of the description.
constexpr std::size_t kHeadBytes = 3 * sizeof(Word);
constexpr std::uint64_t kBytesAtOnce = 16 * kMiB;

/// What these bytes add to a file's checksum. It is a sum, so ranks can check their parts apart;
/// and it is computed here so that the Python package needs no library for it.
Word checksum(std::uint64_t offset, std::span<const std::byte> bytes) {
  std::atomic<Word> total = 0;
  parallel_pieces(bytes.size() / sizeof(Word), 1 << 15, [&](Range piece) {
    Word sum = 0;
    for (std::size_t i = piece.begin; i < piece.end; ++i) {
      Word word = 0;
      std::memcpy(&word, &bytes[i * sizeof(Word)], sizeof word);
      sum += Random(word, offset / sizeof(Word) + i).next();
    }
    total += sum;
  });
  return total;
}

void put_texts(MessageWriter& writer, std::span<const std::string> texts) {
  writer.put(Word{texts.size()});
  for (const std::string& text : texts) writer.put_array(text);
}

std::vector<std::string> get_texts(MessageReader& reader) {
  std::vector<std::string> texts;
  for (auto count = reader.get<Word>(); count > 0; --count) {
    const auto text = reader.get_array<char>();
    texts.emplace_back(text.begin(), text.end());
  }
  return texts;
}

Bytes pack(const Description& description) {
  // Those at their defaults too, so that a later change of default changes no model.
  std::vector<std::string> options;
  for (const OptionSpec& option : option_table())
    options.push_back(fmt::format("{}={}", option.name, option.text(description.options)));
  const schema::FittedColumns& columns = description.columns;
  MessageWriter writer;
  writer.put(description.rows);
  writer.put(Word{columns.transposed});
  put_texts(writer, options);
  put_texts(writer, columns.missing);
  put_texts(writer, columns.names);
  writer.put_array(columns.used);
  writer.put_array(columns.features.roles);
  for (const auto& [feature, levels] : columns.features.levels) put_texts(writer, levels.all());
  if (description.parts.predictor) description.parts.predictor->save(writer);
  if (description.parts.learned) description.parts.learned->save(writer);
  writer.put(std::array{Word{columns.as_is}, Word{columns.gaps.fill_all}});
  writer.put(columns.gaps.max_missing);
  put_texts(writer, columns.gaps.fill);
  put_texts(writer, columns.gaps.leave);
  writer.put(description.seed);
  if (description.parts.learned) writer.put_array(description.parts.learned->calibration);
  if (description.stages) {
    for (const auto* list : {&columns.features.logged, &columns.features.censored, &columns.time})
      writer.put_array(*list);
    description.stages->save(writer);
    if (description.stages->series) writer.put_array(description.stages->series->uncertainty);
  }
  return writer.finish();
}

/// Throws std::out_of_range for anything that `pack` would not have written.
Description unpack(std::span<const std::byte> bytes, Word format) {
  const auto require = [](bool holds) {
    if (!holds) throw std::out_of_range("not a description");
  };
  Description description;
  schema::FittedColumns& columns = description.columns;
  MessageReader reader(bytes);
  description.rows = reader.get<RowNumber>();
  columns.transposed = reader.get<Word>() != 0;
  for (const std::string_view setting : get_texts(reader)) {
    const std::size_t equals = setting.find('=');
    require(option_named(setting.substr(0, equals))
                .parse(setting.substr(equals + 1), description.options));
  }
  columns.missing = get_texts(reader);
  columns.names = get_texts(reader);
  columns.used = reader.get_vector<std::uint32_t>();
  if (columns.transposed) columns.features.row_names = columns.names;
  const Roles& roles = columns.features.roles = reader.get_vector<Role>();
  require(!roles.empty() && roles.size() <= kMaxColumns && roles.size() == columns.used.size());
  require(std::ranges::adjacent_find(columns.used, std::greater_equal()) == columns.used.end());
  require(columns.used.back() < columns.names.size());
  require(!columns.transposed || columns.used.size() == columns.names.size());
  require(std::ranges::max(roles) <= Role::group && std::ranges::count(roles, Role::group) <= 1);
  for (std::uint32_t feature = 0; feature < roles.size(); ++feature) {
    if (is_number(roles[feature])) continue;
    const std::vector<std::string> stored = get_texts(reader);
    schema::Levels& levels = columns.features.levels[feature];
    for (const std::string& level : stored) levels.add(level);
    levels.settle({});
    require(levels.all() == stored);
  }
  description.parts.predictor = load_predictor(description.options, roles, reader);
  std::shared_ptr<learn::Model> learned;
  if (description.options.strategy == Strategy::learned)
    description.parts.learned = learned =
        std::make_shared<learn::Model>(learn::Model::load(roles, reader));
  if (!reader.done()) {
    columns.as_is = reader.get<Word>() != 0;
    columns.gaps.fill_all = reader.get<Word>() != 0;
    columns.gaps.max_missing = reader.get<double>();
    require(columns.gaps.max_missing >= 0 && columns.gaps.max_missing <= 1);
    columns.gaps.fill = get_texts(reader);
    columns.gaps.leave = get_texts(reader);
  }
  if (format >= 3) description.seed = reader.get<Word>();
  if (format >= 3 && learned) {
    learned->calibration = reader.get_vector<learn::ByTwins<learn::Calibration>>();
    require(learned->calibration.empty() || learned->calibration.size() == roles.size());
  }
  if (!reader.done()) {
    for (auto* list : {&columns.features.logged, &columns.features.censored}) {
      *list = reader.get_vector<std::uint32_t>();
      require(std::ranges::is_sorted(*list) && (list->empty() || list->back() < roles.size()));
    }
    columns.time = reader.get_vector<std::uint32_t>();
    FittedStages stages = FittedStages::load(roles, reader);
    if (format >= 3 && stages.series) {
      stages.series->uncertainty = reader.get_vector<series::Uncertainty>();
      require(learned && stages.series->uncertainty.size() == learned->calibration.size());
    }
    require(stages.series.has_value() != columns.time.empty() && columns.time.size() <= 2);
    require(columns.time.empty() || std::ranges::max(columns.time) < columns.names.size());
    description.stages = std::make_shared<FittedStages>(std::move(stages));
  }
  require(reader.done());
  if (schema::merges_spellings(description.options.strategy, columns.as_is)) {
    for (auto& [feature, levels] : columns.features.levels) levels.merge_spellings({});
  }
  return description;
}

/// A rank's rows among `rows` of the table, with their numbers. Its rows are numbered from `first`.
Bytes pack_rows(ShardView shard, RowNumber first, Range rows) {
  const auto number_of = [&](LocalRow row) { return first + shard.number_of(row); };
  const auto count_below = [&](RowNumber number) {
    if (shard.numbers.empty())
      return static_cast<LocalRow>(std::clamp(number, first, first + shard.cells.rows) - first);
    return static_cast<LocalRow>(std::ranges::lower_bound(shard.numbers, number) -
                                 shard.numbers.begin());
  };
  const LocalRow begin = count_below(rows.begin);
  const TableView own = shard.cells.slice(begin, count_below(rows.end) - begin);
  MessageWriter writer(own.cells().size_bytes() + own.rows * sizeof(RowNumber) +
                       2 * kArrayOverhead);
  writer.begin_array(own.rows);
  for (LocalRow row = 0; row < own.rows; ++row) writer.put(number_of(begin + row));
  writer.put_array(own.cells());
  return writer.finish();
}

/// Replaces the cells of categories and groups by the positions of their levels.
void number_levels(TableSpan rows, const schema::Features& features) {
  parallel_for(rows.rows, features.levels.size(), [&](std::size_t row) {
    for (const auto& [feature, levels] : features.levels) {
      double& cell = rows[row][feature];
      if (features.roles[feature] == Role::category && !is_gap(cell)) cell = category_level(cell);
      if (cell >= static_cast<double>(levels.all().size())) cell = kGap;
    }
  });
}

}  // namespace

void check_fittable(RowNumber rows, std::size_t columns, const std::string& label) {
  if (rows == 0 || columns == 0)
    throw InputError(
        fmt::format("{} has no {} to fit a model to", label, rows == 0 ? "rows" : "columns"));
}

void write_model(const Collectives& comm, const Description& description, ShardView own_rows,
                 const WriteBytes& write) {
  std::uint64_t offset = 0;
  Word sum = 0;
  const auto append = [&](std::span<const std::byte> bytes) {
    sum += checksum(offset, bytes);
    write(offset, bytes);
    offset += bytes.size();
  };
  const std::size_t columns = description.columns.used.size();
  const std::uint64_t at_once = fit_count(kBytesAtOnce, columns * sizeof(double));
  Table buffer;
  on_root(comm, [&] {
    const Bytes packed = pack(description);
    const std::array head{kMagic, kFormat, Word{packed.size()}};
    append(std::as_bytes(std::span(head)));
    append(packed);
    buffer = Table(std::min(at_once, description.rows), columns);
  });

  const RowNumber first = first_unnumbered(own_rows, comm);
  for (Range rest{0, description.rows}; !rest.empty();) {
    const Range rows = rest.take(at_once);
    const auto place = [&](const Bytes& bytes) {
      MessageReader reader(bytes);
      const auto numbers = reader.get_array<RowNumber>();
      const TableView cells{reader.get_array<double>().data(), numbers.size(), columns};
      for (std::size_t i = 0; i < numbers.size(); ++i)
        std::ranges::copy(cells[i], buffer.span()[numbers[i] - rows.begin].begin());
    };
    comm.gather_each(together(comm, [&] { return pack_rows(own_rows, first, rows); }), place);
    on_root(comm, [&] {
      const TableSpan block = buffer.span().slice(0, rows.size());
      number_levels(block, description.columns.features);
      append(std::as_bytes(block.cells()));
    });
  }
  on_root(comm, [&] { write(offset, std::as_bytes(std::span(&sum, 1))); });
}

ModelFile::ModelFile(const Collectives& comm, const io::Path& file, const io::Tick& tick) {
  label_ = file.string();
  together(comm, [&] {
    try {
      const auto status = std::filesystem::status(file);
      if (exists(status) && !is_regular_file(status))
        throw InputError(fmt::format("{} is not a regular file; name a model", label_));
      add_file(file);
      const auto opened = std::make_shared<const io::File>(file, io::File::Mode::read);
      size_ = opened->size();
      read_ = [opened](std::uint64_t offset, std::span<std::byte> to) { opened->read(offset, to); };
    } catch (const std::system_error& error) {
      throw InputError(fmt::format("cannot open {}: {}", label_, error.code().message()));
    }
  });
  open(comm, tick);
}

ModelFile::ModelFile(const Collectives& comm, std::span<const std::byte> bytes)
    : read_([bytes](std::uint64_t offset, std::span<std::byte> to) {
        std::ranges::copy(bytes.subspan(offset, to.size()), to.begin());
      }),
      size_(bytes.size()) {
  label_ = "the model";
  open(comm, [] {});
}

void ModelFile::open(const Collectives& comm, const io::Tick& tick) {
  const Word own_sum = together(comm, [&] {
    check_format();
    Word sum = 0;
    Range rest = Range{0, size_ / sizeof(Word) - 1}.part(comm.rank(), comm.size());
    Buffer<std::byte> buffer(std::min(kBytesAtOnce, rest.size() * sizeof(Word)));
    while (!rest.empty()) {
      tick();
      const Range words = rest.take(kBytesAtOnce / sizeof(Word));
      const auto bytes = buffer.span().first(words.size() * sizeof(Word));
      read_(words.begin * sizeof(Word), bytes);
      sum += checksum(words.begin * sizeof(Word), bytes);
    }
    return sum;
  });
  const Word sum = comm.sum(own_sum);
  together(comm, [&] {
    if (sum != word_at(size_ / sizeof(Word) - 1)) refuse_as_damaged();
    read_description();
  });
}

void ModelFile::check_format() const {
  if (size_ < sizeof(Word) || word_at(0) != kMagic)
    throw InputError(fmt::format("{} is not a kinfill model; make one with 'kinfill fit'", label_));
  if (size_ < kHeadBytes + sizeof(Word)) refuse_as_damaged();
  if (word_at(1) > kFormat) {
    throw InputError(
        fmt::format("{} is a model of format {}, and this kinfill reads up to {}; upgrade kinfill",
                    label_, word_at(1), kFormat));
  }
  if (size_ % sizeof(Word) != 0) refuse_as_damaged();
}

void ModelFile::read_description() {
  const std::uint64_t room = size_ - kHeadBytes - sizeof(Word);
  if (word_at(2) > room) refuse_as_damaged();
  Bytes packed(word_at(2));
  read_(kHeadBytes, packed);
  try {
    description_ = unpack(packed, word_at(1));
  } catch (const std::out_of_range&) {
    refuse_as_damaged();
  }
  const schema::FittedColumns& fitted = description_.columns;
  const std::uint64_t cell_bytes = room - packed.size();
  const std::uint64_t row_bytes = fitted.used.size() * sizeof(double);
  if (cell_bytes % row_bytes != 0 || cell_bytes / row_bytes != description_.rows)
    refuse_as_damaged();
  check_options(description_.options, fitted.features.roles);

  first_cell_ = kHeadBytes + packed.size();
  rows_ = description_.rows;
  std::vector<CodedColumn> columns(fitted.used.size());
  for (std::size_t j = 0; j < columns.size(); ++j)
    columns[j].column.name = fitted.names[fitted.used[j]];
  for (const auto& [feature, levels] : fitted.features.levels) {
    columns[feature].column.kind = io::Kind::text;
    columns[feature].dictionary = levels.all();
  }
  set_columns(std::move(columns));
}

void ModelFile::visit(Range rows, const VisitRows& visit_rows) const {
  const std::uint64_t row_bytes = columns_.size() * sizeof(double);
  const std::uint64_t at_once = fit_count(kBytesAtOnce / 4, row_bytes);
  Table buffer(std::min(at_once, rows.size()), columns_.size());
  while (!rows.empty()) {
    const Range some = rows.take(at_once);
    const TableSpan block = buffer.span().slice(0, some.size());
    read_(first_cell_ + some.begin * row_bytes, std::as_writable_bytes(block.cells()));
    visit_rows(some.begin, block);
  }
}

std::uint64_t ModelFile::word_at(std::uint64_t place) const {
  Word word = 0;
  read_(place * sizeof(Word), std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

void ModelFile::refuse_as_damaged() const {
  throw InputError(
      fmt::format("{} is cut short or altered; copy the model again, or fit it again", label_));
}

}  // namespace kinfill::model
