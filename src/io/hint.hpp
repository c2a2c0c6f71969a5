#pragma once

#include <string>
#include <string_view>

namespace kinfill::io {

/// Something that the user may have overlooked, and the option that would deal with it.
struct Hint {
  std::string finding;  ///< It reads well with "add OPTION" after it.
  std::string option;   ///< As typed in a shell. Empty if only a change to the table would do.

  [[nodiscard]] std::string text() const {
    return option.empty() ? finding : finding + " add " + option;
  }
};

/// `word` as a shell must be given it.
[[nodiscard]] std::string shell_word(std::string_view word);

/// A cell or a name in a message: in quotes, and cut short if it is long.
[[nodiscard]] std::string cite(std::string_view text);

}  // namespace kinfill::io
