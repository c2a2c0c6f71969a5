#pragma once

// The part of MPI that kinfill uses, for a world of one rank. A build without MPI finds this in
// place of the real header. One rank's reductions leave their values as they are, and it sends no
// messages.

#include <cstdlib>
#include <cstring>

#define KINFILL_ONE_RANK

using MPI_Comm = int;
using MPI_Request = int;
using MPI_Message = int;
struct MPI_Status {
  int MPI_SOURCE;
};

/// Each is its size in bytes.
enum MPI_Datatype { MPI_BYTE = 1, MPI_INT = sizeof(int), MPI_INT64_T = 8, MPI_UINT64_T = 8 };
enum MPI_Op { MPI_SUM, MPI_MAX, MPI_BOR };
inline constexpr int MPI_SUCCESS = 0, MPI_COMM_NULL = 0, MPI_COMM_WORLD = 1, MPI_REQUEST_NULL = 0,
                     MPI_MESSAGE_NULL = 0, MPI_INFO_NULL = 0, MPI_ANY_SOURCE = -1,
                     MPI_COMM_TYPE_SHARED = 0, MPI_THREAD_FUNNELED = 1, MPI_MAX_ERROR_STRING = 1,
                     MPI_MAX_LIBRARY_VERSION_STRING = 8;
inline constexpr std::nullptr_t MPI_IN_PLACE{}, MPI_STATUS_IGNORE{}, MPI_STATUSES_IGNORE{};

namespace kinfill::mpi::one_rank {

inline int set(int* result, int value) { return *result = value, MPI_SUCCESS; }
inline int copy(const void* from, void* to, int count, MPI_Datatype type) {
  if (count > 0) std::memcpy(to, from, static_cast<std::size_t>(count) * type);
  return MPI_SUCCESS;
}
inline constexpr auto kNothingToDo = [](const auto&...) { return MPI_SUCCESS; };
inline constexpr auto kNeverCalled = [](const auto&...) -> int { std::abort(); };
inline constexpr auto kGather = [](const void* from, int count, MPI_Datatype type, void* to,
                                   const auto&...) { return copy(from, to, count, type); };

}  // namespace kinfill::mpi::one_rank

inline constexpr auto MPI_Init_thread = kinfill::mpi::one_rank::kNothingToDo,
                      MPI_Finalize = MPI_Init_thread, MPI_Comm_free = MPI_Init_thread,
                      MPI_Bcast = MPI_Init_thread, MPI_Exscan = MPI_Init_thread,
                      MPI_Waitall = MPI_Init_thread;
inline constexpr auto MPI_Gather = kinfill::mpi::one_rank::kGather, MPI_Allgather = MPI_Gather,
                      MPI_Allgatherv = MPI_Gather, MPI_Alltoall = MPI_Gather;
inline constexpr auto MPI_Send = kinfill::mpi::one_rank::kNeverCalled, MPI_Isend = MPI_Send,
                      MPI_Issend = MPI_Send, MPI_Recv = MPI_Send, MPI_Irecv = MPI_Send,
                      MPI_Imrecv = MPI_Send, MPI_Get_count = MPI_Send, MPI_Abort = MPI_Send,
                      MPI_Error_string = MPI_Send;

inline int MPI_Comm_rank(MPI_Comm, int* rank) { return kinfill::mpi::one_rank::set(rank, 0); }
inline int MPI_Comm_size(MPI_Comm, int* size) { return kinfill::mpi::one_rank::set(size, 1); }
inline int MPI_Comm_split(MPI_Comm comm, int, int, MPI_Comm* part) {
  return kinfill::mpi::one_rank::set(part, comm);
}
inline int MPI_Comm_split_type(MPI_Comm comm, int, int, int, MPI_Comm* part) {
  return kinfill::mpi::one_rank::set(part, comm);
}
/// Only in place.
inline int MPI_Allreduce(std::nullptr_t, void*, int, MPI_Datatype, MPI_Op, MPI_Comm) {
  return MPI_SUCCESS;
}
inline int MPI_Iallreduce(std::nullptr_t, void*, int, MPI_Datatype, MPI_Op, MPI_Comm,
                          MPI_Request* request) {
  return kinfill::mpi::one_rank::set(request, MPI_REQUEST_NULL + 1);
}
inline int MPI_Test(MPI_Request* request, int* done, MPI_Status*) {
  *request = MPI_REQUEST_NULL;
  return kinfill::mpi::one_rank::set(done, 1);
}
inline int MPI_Improbe(int, int, MPI_Comm, int* found, MPI_Message*, MPI_Status*) {
  return kinfill::mpi::one_rank::set(found, 0);
}
inline int MPI_Get_library_version(char* text, int* length) {
  std::strcpy(text, "none");
  return kinfill::mpi::one_rank::set(length, static_cast<int>(std::strlen(text)));
}
