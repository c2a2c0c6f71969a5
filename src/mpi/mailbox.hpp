#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <optional>

#include "mpi/communicator.hpp"
#include "mpi/tags.hpp"

namespace kinfill::mpi {

struct Message {
  Rank peer = 0;
  Bytes bytes;
};

/// Messages of one tag and any length, sent and received without ever blocking.
///
/// Messages from one peer arrive in the order sent. A mailbox must be idle when it is destroyed.
class Mailbox {
 public:
  Mailbox(const Communicator& comm, Tag tag) : comm_(comm), tag_(tag) {}

  void send(Message message);

  /// Advances transfers, which move only inside MPI calls. New messages are let in only while those
  /// held come to less than `room` bytes; the rest wait with their senders.
  void progress(std::size_t room);

  /// The oldest message, if it has arrived in full.
  [[nodiscard]] Message* peek();
  Message take();

  [[nodiscard]] std::size_t bytes_leaving() const { return bytes_leaving_; }
  [[nodiscard]] bool idle() const { return leaving_.empty() && arriving_.empty(); }
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  struct Transfer {
    Message message;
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

}  // namespace kinfill::mpi
