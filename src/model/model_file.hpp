#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "core/shard.hpp"
#include "impute/fitted_imputer.hpp"
#include "kinfill/options.hpp"
#include "model/coded_sheet.hpp"
#include "model/fitted_stages.hpp"
#include "schema/fitted_columns.hpp"

/// A model's file, whose format is in docs/models.md.
namespace kinfill::model {

/// All of a model but its training rows.
struct Description {
  Options options;
  schema::FittedColumns columns;
  RowNumber rows = 0;
  std::uint64_t seed = 1;  ///< For random fills and draws.
  FittedParts parts{};
  std::shared_ptr<const FittedStages> stages{};  ///< If it has any, its rows are prepared ones.
};

/// Throws InputError unless a model can be fitted to a table of this shape.
void check_fittable(RowNumber rows, std::size_t columns, const std::string& label);

/// Given a file's bytes piece by piece, in order.
using WriteBytes = std::function<void(std::uint64_t offset, std::span<const std::byte>)>;

/// Collective on `comm`, whose ranks hold the training rows. Only the root calls `write`, and the
/// bytes are the same however the rows are spread.
void write_model(const Collectives& comm, const Description& description, ShardView own_rows,
                 const WriteBytes& write);

/// A saved model. As a sheet, it is the training table, with a column for each feature.
///
/// The constructors are collective on `comm`, and check the whole file. They throw InputError if it
/// is not a model, is damaged, or is from a later release.
class ModelFile final : public CodedSheet {
 public:
  ModelFile(const Collectives& comm, const io::Path& file, const io::Tick& tick);
  /// The bytes must outlive it.
  ModelFile(const Collectives& comm, std::span<const std::byte> bytes);

  [[nodiscard]] const Description& description() const { return description_; }

 private:
  void open(const Collectives& comm, const io::Tick& tick);
  void check_format() const;
  void read_description();
  void visit(Range rows, const VisitRows& visit_rows) const override;
  [[nodiscard]] std::uint64_t word_at(std::uint64_t place) const;
  [[noreturn]] void refuse_as_damaged() const;

  std::function<void(std::uint64_t offset, std::span<std::byte>)> read_;
  std::uint64_t size_ = 0;
  std::uint64_t first_cell_ = 0;  ///< In bytes.
  Description description_;
};

}  // namespace kinfill::model
