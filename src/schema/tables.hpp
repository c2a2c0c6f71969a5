#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "schema/source.hpp"

namespace kinfill::schema {

/// Collective on `comm`. Opens the input, and finds what each of its columns holds.
[[nodiscard]] std::unique_ptr<io::Sheet> open_input(const Collectives& comm, const Choices& choices,
                                                    const io::Tick& tick);

/// A job's tables, open, with their columns chosen and matched.
class Tables {
 public:
  /// The limit on groups times columns, for which every rank keeps a mean.
  static constexpr std::size_t kMostGroupCells = std::size_t{1} << 24;

  /// Collective on `comm`. `input` comes from `open_input`.
  Tables(const Collectives& comm, std::unique_ptr<io::Sheet> input, const Choices& choices,
         const io::Tick& tick);
  Tables(const Tables&) = delete;
  Tables& operator=(const Tables&) = delete;

  /// Collective on `comm`. Reads the categories and groups, which must precede any other reading.
  void find_levels(const Collectives& comm, const io::Tick& tick);

  [[nodiscard]] const Features& features() const { return features_; }
  [[nodiscard]] const Source& input() const { return *input_; }
  [[nodiscard]] const Source& train() const { return train_ ? *train_ : *input_; }
  [[nodiscard]] bool has_separate_train() const { return train_.has_value(); }
  /// Every file that is read.
  [[nodiscard]] std::vector<io::Path> files() const;
  /// The memory that each rank needs for the files' columns, levels and the means of groups.
  [[nodiscard]] std::uint64_t resident_bytes() const;

  /// Which columns are in use, and which are not, a line each.
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  void choose(const Choices& choices);

  std::unique_ptr<io::Sheet> input_sheet_;
  std::unique_ptr<io::Sheet> train_sheet_;
  Features features_;
  std::optional<Source> input_;
  std::optional<Source> train_;
};

}  // namespace kinfill::schema
