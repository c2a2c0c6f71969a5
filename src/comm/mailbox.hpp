#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <optional>

#include "comm/communicator.hpp"
#include "comm/tags.hpp"

namespace kinfill::comm {

struct Letter {
  Rank peer = 0;
  Bytes bytes;
};

/// Messages of one tag and any length, sent and received without ever blocking.
///
/// Letters from one peer arrive in the order sent. A mailbox must be idle when it is destroyed.
class Mailbox {
 public:
  Mailbox(const Communicator& comm, Tag tag) : comm_(comm), tag_(tag) {}

  void send(Letter letter);

  /// Advances transfers, which move only inside MPI calls. New letters are let in only while those
  /// held come to less than `room` bytes; the rest wait with their senders.
  void progress(std::size_t room);

  /// The oldest letter, if it has arrived in full.
  [[nodiscard]] Letter* peek();
  Letter take();

  [[nodiscard]] std::size_t bytes_leaving() const { return bytes_leaving_; }
  [[nodiscard]] bool idle() const { return leaving_.empty() && arriving_.empty(); }
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  struct Transfer {
    Letter letter;
    MPI_Request request = MPI_REQUEST_NULL;

    [[nodiscard]] bool complete();
  };

  Communicator comm_;
  Tag tag_;
  std::list<Transfer> leaving_;
  std::deque<Transfer> arriving_;
  std::size_t bytes_leaving_ = 0;
  std::size_t bytes_held_ = 0;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace kinfill::comm
