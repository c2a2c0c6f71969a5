#pragma once

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>

namespace kinfill {

/// A request to stop, such as a signal, was obeyed.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Why a run ended early. Where ranks differ, the one listed first here is reported.
enum class Cause : std::uint8_t { bad_input, failure, stopped };

/// A failure that every rank is throwing at once, so that none waits for another.
class AgreedFailure : public std::runtime_error {
 public:
  AgreedFailure(Cause cause, const std::string& message)
      : std::runtime_error(message), cause_(cause) {}

  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// The cause and message of any exception.
[[nodiscard]] AgreedFailure describe(const std::exception_ptr& exception);

}  // namespace kinfill
