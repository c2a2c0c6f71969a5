#include "kinfill/model.hpp"

#include "model/public_columns.hpp"

namespace kinfill {

struct Model::Fitted : model::SheetImputer {
  using SheetImputer::SheetImputer;
};

Model::Model(TableView train, std::span<const Column> columns, const Fitting& fitting)
    : fitted_(std::make_shared<const Fitted>(kAlone, train, model::coded_columns(columns),
                                             model::request_for(columns, fitting),
                                             model::make_local_index)) {}

Model::Model(const std::filesystem::path& file)
    : fitted_(std::make_shared<const Fitted>(kAlone, model::ModelFile(kAlone, file, [] {}),
                                             model::make_local_index)) {}

const Options& Model::options() const { return fitted_->description().options; }

Tally Model::transform(TableSpan table, std::span<Column> columns) const {
  return model::transform(*fitted_, table, columns);
}

void Model::save(const std::filesystem::path& file) const { fitted_->save(file); }

}  // namespace kinfill
