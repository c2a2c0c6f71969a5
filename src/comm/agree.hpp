#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "comm/communicator.hpp"

namespace kinfill::comm {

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

/// Collective on `comm`. If any rank passes an exception, all throw the same AgreedFailure.
void agree(const Communicator& comm, const std::exception_ptr& own);

/// Collective on `comm`. Runs `work`, which must not be, and returns its result if it succeeded on
/// every rank.
template <class Work>
auto together(const Communicator& comm, const Work& work) {
  if constexpr (std::is_void_v<decltype(work())>) {
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    agree(comm, failure);
  } else {
    std::optional<decltype(work())> result;
    together(comm, [&] { result.emplace(work()); });
    return *std::move(result);
  }
}

/// Collective on `comm`. Runs `work` on the root alone, which shares its result, if any.
template <class Work>
auto on_root(const Communicator& comm, const Work& work) {
  using Result = decltype(work());
  if constexpr (std::is_void_v<Result>) {
    together(comm, [&] { comm.is_root() ? work() : void(); });
  } else {
    const auto own = together(comm, [&] { return comm.is_root() ? work() : Result{}; });
    return comm.concatenate(std::span<const typename Result::value_type>(own));
  }
}

}  // namespace kinfill::comm
