#include "learn/model.hpp"

#include <algorithm>
#include <stdexcept>

#include "method/regression.hpp"

namespace kinfill::learn {

Model Model::load(std::span<const Role> roles, MessageReader& reader) {
  const auto require = [](bool holds) {
    if (!holds) throw std::out_of_range("not a learned model");
  };
  const Encoding encoding(roles, reader);
  Model model{encoding,
              {encoding, reader},
              std::make_shared<Regression>(roles, reader),
              {},
              {encoding, reader}};
  for (auto count = reader.get<std::uint64_t>(); count > 0; --count)
    require(model.mixtures.emplace_back(reader).inputs() == encoding.inputs());
  model.blends = reader.get_vector<ByTwins<Blend>>();
  model.errors = reader.get_vector<ColumnError>();
  require(model.blends.size() == roles.size() && model.errors.size() == roles.size());
  return model;
}

void Model::save(MessageWriter& writer) const {
  encoding.save(writer);
  pools.save(writer);
  linear->save(writer);
  metrics.save(writer);
  writer.put(std::uint64_t{mixtures.size()});
  for (const Mixture& mixture : mixtures) mixture.save(writer);
  writer.put_array(blends);
  writer.put_array(errors);
}

Forecast Model::forecast(std::uint32_t column, const Prediction& prediction,
                         std::vector<Forecast::Option> donors) const {
  const bool twins = prediction.has_twins;
  Forecast made = calibration[column][twins].forecast(column, prediction, blends[column][twins],
                                                      encoding[column]);
  if (donors.size() < 2) donors.clear();
  made.take_donors(std::move(donors), encoding[column].role, mixtures.empty());
  return made;
}

}  // namespace kinfill::learn
