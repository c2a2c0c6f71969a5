#include "job/checkpoint_key.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "impute/block.hpp"
#include "io/fingerprint.hpp"

namespace kinfill::job {

std::uint64_t checkpoint_key(const Setup& setup, const Job& job, Options options,
                             const LoadedTables& loaded, const StagingFile& staging) {
  const schema::Source& input = setup.tables.input();
  const io::CellType type = staging.cell_type();
  std::string text =
      fmt::format("{} {} {} {} {} {} ", loaded.contents, setup.shape.train_rows, setup.shape.rows,
                  staging.has_whole_rows(), type.size, type.foreign_order);

  // The first options are always there. The rest appear only when they are set, so that adding one
  // changes no existing key. The format gives the first of those no name.
  constexpr std::size_t kAlwaysThere = 7;
  const std::span<const OptionSpec> table = option_table();
  options.neighbors = list_length(options, setup.shape.train_rows);
  for (const OptionSpec& option : table.first(kAlwaysThere))
    text += std::visit([](auto value) { return fmt::format("{} ", value); }, option.get(options));
  for (const Role role : input.features().roles) text += std::to_string(static_cast<int>(role));
  for (std::size_t i = kAlwaysThere; i < table.size(); ++i) {
    if (table[i].is_default(options)) continue;
    text += fmt::format("{} {} ", i == kAlwaysThere ? "" : table[i].name, table[i].text(options));
  }

  if (loaded.left.checksum != 0) text += fmt::format("left {} ", loaded.left.checksum);
  if (job.draws > 0 || options.strategy == Strategy::random_sample)
    text += fmt::format("draws {} {} ", job.draws, job.seed);
  if (job.intervals) text += "intervals ";
  for (const std::optional<io::Path>& log : {job.donors, job.intervals}) {
    if (!log) continue;
    text += fmt::format("{} {} {} {}", log->string(), input.compared_names(), input.sheet_columns(),
                        setup.tables.train().sheet_columns());
    for (const auto& [feature, levels] : input.features().levels)
      text += fmt::format("{}", levels.all());
  }
  if (const auto& stages = loaded.stages.fitted()) {
    MessageWriter writer;
    stages->save(writer);
    const Bytes bytes = writer.finish();
    text += fmt::format(" stages {} {} {} {}", io::fingerprint(bytes, bytes.size(), 0),
                        loaded.staged_input.value().checksum, input.features().logged,
                        setup.tables.train().feature_places());
  }
  if (!loaded.imputer) return io::fingerprint(text, 0);
  if (const Learned* learned = loaded.imputer->learned()) {
    MessageWriter writer;
    learned->model->save(writer);
    if (job.wants_uncertainty()) writer.put_array(learned->model->calibration);
    const Bytes model = writer.finish();
    text += fmt::format(" {} {}", io::fingerprint(model, model.size(), 0), learned->places);
  }
  return io::fingerprint(text, loaded.imputer->method().answer_version - 1);
}

}  // namespace kinfill::job
