// Preloaded, this makes MPI act as if every packet took a millisecond, through its profiling
// interface. It covers the calls that a search makes.

#include <mpi.h>

#include <bit>
#include <chrono>
#include <map>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kDelay{1};
/// A long or synchronous message is announced, asked for, and then sent.
constexpr auto kMessageDelay = 3 * kDelay;

/// Up a binary tree and down again.
std::chrono::milliseconds collective_delay(MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  return 2 * std::bit_width(static_cast<unsigned>(size - 1)) * kDelay;
}

/// The earliest that each open request may be seen to complete.
std::map<MPI_Request, Clock::time_point> due;

int delayed(int code, const MPI_Request* request, std::chrono::milliseconds delay) {
  due[*request] = Clock::now() + delay;
  return code;
}

int after(int code, std::chrono::milliseconds delay) {
  std::this_thread::sleep_for(delay);
  return code;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int MPI_Issend(const void* from, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
               MPI_Request* request) {
  return delayed(PMPI_Issend(from, count, type, peer, tag, comm, request), request, kMessageDelay);
}

int MPI_Imrecv(void* to, int count, MPI_Datatype type, MPI_Message* message, MPI_Request* request) {
  return delayed(PMPI_Imrecv(to, count, type, message, request), request, kMessageDelay);
}

int MPI_Iallreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                   MPI_Comm comm, MPI_Request* request) {
  return delayed(PMPI_Iallreduce(from, to, count, type, operation, comm, request), request,
                 collective_delay(comm));
}

int MPI_Test(MPI_Request* request, int* done, MPI_Status* status) {
  if (const auto found = due.find(*request); found != due.end()) {
    if (Clock::now() < found->second) {
      const int code = PMPI_Request_get_status(*request, done, status);  // Lets transfers move.
      *done = 0;
      return code;
    }
    due.erase(found);
  }
  return PMPI_Test(request, done, status);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  return after(PMPI_Waitall(count, requests, statuses), kMessageDelay);
}

int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm comm) {
  return after(PMPI_Allreduce(from, to, count, type, operation, comm), collective_delay(comm));
}

int MPI_Exscan(const void* from, void* to, int count, MPI_Datatype type, MPI_Op operation,
               MPI_Comm comm) {
  return after(PMPI_Exscan(from, to, count, type, operation, comm), collective_delay(comm));
}

int MPI_Bcast(void* bytes, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return after(PMPI_Bcast(bytes, count, type, root, comm), collective_delay(comm));
}

int MPI_Alltoall(const void* from, int sent, MPI_Datatype sent_type, void* to, int received,
                 MPI_Datatype received_type, MPI_Comm comm) {
  return after(PMPI_Alltoall(from, sent, sent_type, to, received, received_type, comm),
               collective_delay(comm));
}

/// It stands for the MPI_Allgather of sizes before it too.
int MPI_Allgatherv(const void* from, int sent, MPI_Datatype sent_type, void* to, const int* counts,
                   const int* starts, MPI_Datatype received_type, MPI_Comm comm) {
  return after(PMPI_Allgatherv(from, sent, sent_type, to, counts, starts, received_type, comm),
               2 * collective_delay(comm));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
