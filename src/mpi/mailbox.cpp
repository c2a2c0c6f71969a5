#include "mpi/mailbox.hpp"

#include <utility>

namespace kinfill::mpi {

bool Mailbox::Transfer::complete() {
  int done = 0;
  check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return done != 0;
}

void Mailbox::send(Message message) {
  const int size = to_count(message.bytes.size());
  Transfer& transfer = leaving_.emplace_back(Transfer{std::move(message)});
  bytes_leaving_ += transfer.message.bytes.size();
  bytes_sent_ += transfer.message.bytes.size();
  // A synchronous send completes only once it is let in, so `room` holds for short messages too.
  check(MPI_Issend(transfer.message.bytes.data(), size, MPI_BYTE, to_count(transfer.message.peer),
                   tag_, comm_.handle(), &transfer.request));
}

void Mailbox::progress(std::size_t room) {
  leaving_.remove_if([&](Transfer& transfer) {
    if (!transfer.complete()) return false;
    bytes_leaving_ -= transfer.message.bytes.size();
    return true;
  });

  while (bytes_held_ < room) {
    int found = 0;
    MPI_Message matched = MPI_MESSAGE_NULL;
    MPI_Status status;
    check(MPI_Improbe(MPI_ANY_SOURCE, tag_, comm_.handle(), &found, &matched, &status));
    if (found == 0) break;
    int size = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &size));
    Transfer& transfer = arriving_.emplace_back(
        Transfer{{static_cast<Rank>(status.MPI_SOURCE), Bytes(static_cast<std::size_t>(size))}});
    bytes_held_ += transfer.message.bytes.size();
    check(MPI_Imrecv(transfer.message.bytes.data(), size, MPI_BYTE, &matched, &transfer.request));
  }
}

Message* Mailbox::peek() {
  return !arriving_.empty() && arriving_.front().complete() ? &arriving_.front().message : nullptr;
}

Message Mailbox::take() {
  Message message = std::move(arriving_.front().message);
  arriving_.pop_front();
  bytes_held_ -= message.bytes.size();
  return message;
}

}  // namespace kinfill::mpi
