#include "kinfill/model.hpp"

#include "model/public_columns.hpp"

namespace kinfill {

struct Model::Fitted : model::SheetImputer {
  using SheetImputer::SheetImputer;
};

Model::Model(TableView train, std::span<const Column> columns, const Fitting& fitting,
             Device device)
    : fitted_(std::make_shared<const Fitted>(kAlone, train, model::coded_columns(columns),
                                             model::request_for(columns, fitting),
                                             model::local_index_on(device))) {}

Model::Model(const std::filesystem::path& file, Device device)
    : fitted_(std::make_shared<const Fitted>(kAlone, model::ModelFile(kAlone, file, [] {}),
                                             model::local_index_on(device))) {}

const Options& Model::options() const { return fitted_->description().options; }

Tally Model::transform(TableSpan table, std::span<Column> columns) const {
  return model::transform(*fitted_, table, columns);
}

void Model::save(const std::filesystem::path& file) const { fitted_->save(file); }

}  // namespace kinfill
