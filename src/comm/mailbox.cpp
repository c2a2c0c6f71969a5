#include "comm/mailbox.hpp"

#include <utility>

namespace kinfill::comm {

bool Mailbox::Transfer::complete() {
  int done = 0;
  check(MPI_Test(&request, &done, MPI_STATUS_IGNORE));
  return done != 0;
}

void Mailbox::send(Letter letter) {
  const int size = to_count(letter.bytes.size());
  Transfer& transfer = leaving_.emplace_back(Transfer{std::move(letter)});
  bytes_leaving_ += transfer.letter.bytes.size();
  bytes_sent_ += transfer.letter.bytes.size();
  // A synchronous send completes only once it is let in, so `room` holds for short letters too.
  check(MPI_Issend(transfer.letter.bytes.data(), size, MPI_BYTE, to_count(transfer.letter.peer),
                   tag_, comm_.handle(), &transfer.request));
}

void Mailbox::progress(std::size_t room) {
  leaving_.remove_if([&](Transfer& transfer) {
    if (!transfer.complete()) return false;
    bytes_leaving_ -= transfer.letter.bytes.size();
    return true;
  });

  while (bytes_held_ < room) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    check(MPI_Improbe(MPI_ANY_SOURCE, tag_, comm_.handle(), &found, &message, &status));
    if (found == 0) break;
    int size = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &size));
    Transfer& transfer = arriving_.emplace_back(
        Transfer{{static_cast<Rank>(status.MPI_SOURCE), Bytes(static_cast<std::size_t>(size))}});
    bytes_held_ += transfer.letter.bytes.size();
    check(MPI_Imrecv(transfer.letter.bytes.data(), size, MPI_BYTE, &message, &transfer.request));
  }
}

Letter* Mailbox::peek() {
  return !arriving_.empty() && arriving_.front().complete() ? &arriving_.front().letter : nullptr;
}

Letter Mailbox::take() {
  Letter letter = std::move(arriving_.front().letter);
  arriving_.pop_front();
  bytes_held_ -= letter.bytes.size();
  return letter;
}

}  // namespace kinfill::comm
