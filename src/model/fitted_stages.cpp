#include "model/fitted_stages.hpp"

#include <stdexcept>

namespace kinfill::model {

FittedStages FittedStages::load(const Roles& roles, MessageReader& reader) {
  FittedStages stages{reader.get_vector<std::uint8_t>()};
  if (stages.is_whole.size() != roles.size()) throw std::out_of_range("not of these columns");
  if (reader.get<std::uint8_t>() != 0) stages.censoring.emplace(roles.size(), reader);
  if (reader.get<std::uint8_t>() != 0) stages.series = series::Model::load(roles, reader);
  stages.time_style = reader.get<schema::TimeStyle>();
  return stages;
}

void FittedStages::save(MessageWriter& writer) const {
  writer.put_array(is_whole);
  writer.put(std::uint8_t{censoring.has_value()});
  if (censoring) censoring->save(writer);
  writer.put(std::uint8_t{series.has_value()});
  if (series) series->save(writer);
  writer.put(time_style);
}

}  // namespace kinfill::model
