#include "mpi/communicator.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "core/failure.hpp"
#include "mpi/tags.hpp"

namespace kinfill::mpi {
namespace {

/// Calls `transfer(start, count)` on pieces that are short enough for MPI's `int`.
template <class Byte, class Transfer>
void in_pieces(std::span<Byte> bytes, const Transfer& transfer) {
  for (Range rest{0, bytes.size()}; !rest.empty();) {
    const Range piece = rest.take(1024 * kMiB);
    transfer(&bytes[piece.begin], to_count(piece.size()));
  }
}

}  // namespace

void check(int code) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  std::fprintf(stderr, "kinfill: error: an MPI call failed: %s\n", text.data());
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::abort();
}

int to_count(std::size_t count) {
  if (count > static_cast<std::size_t>(std::numeric_limits<int>::max())) {
    throw std::length_error("a message is too long for MPI");
  }
  return static_cast<int>(count);
}

Communicator::Communicator(MPI_Comm handle) : handle_(handle) {
  int rank = 0;
  int size = 0;
  check(MPI_Comm_rank(handle, &rank));
  check(MPI_Comm_size(handle, &size));
  rank_ = static_cast<Rank>(rank);
  size_ = static_cast<std::size_t>(size);
}

void Communicator::sum_words(std::span<std::uint64_t> words) const {
  check(MPI_Allreduce(MPI_IN_PLACE, words.data(), to_count(words.size()), MPI_UINT64_T, MPI_SUM,
                      handle_));
}

void Communicator::sum_below(std::span<std::uint64_t> words) const {
  const std::vector<std::uint64_t> own(words.begin(), words.end());
  check(
      MPI_Exscan(own.data(), words.data(), to_count(words.size()), MPI_UINT64_T, MPI_SUM, handle_));
  if (is_root()) std::ranges::fill(words, 0);  // The standard leaves it undefined there.
}

void Communicator::or_words(std::span<std::uint64_t> words) const {
  check(MPI_Allreduce(MPI_IN_PLACE, words.data(), to_count(words.size()), MPI_UINT64_T, MPI_BOR,
                      handle_));
}

void Communicator::max_words(std::span<std::uint64_t> words) const {
  // Some libraries compare unsigned words as signed, so the order is mapped onto signed ones.
  constexpr std::uint64_t kSign = std::uint64_t{1} << 63;
  for (std::uint64_t& word : words) word ^= kSign;
  check(MPI_Allreduce(MPI_IN_PLACE, words.data(), to_count(words.size()), MPI_INT64_T, MPI_MAX,
                      handle_));
  for (std::uint64_t& word : words) word ^= kSign;
}

void Communicator::broadcast(Bytes& bytes, Rank from) const {
  std::uint64_t size = bytes.size();
  check(MPI_Bcast(&size, 1, MPI_UINT64_T, to_count(from), handle_));
  bytes.resize(size);
  check(MPI_Bcast(bytes.data(), to_count(size), MPI_BYTE, to_count(from), handle_));
}

std::vector<Bytes> Communicator::all_gather(const Bytes& own) const {
  const int count = to_count(own.size());
  std::vector<int> counts(size_);
  check(MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, handle_));
  std::vector<int> starts;
  std::size_t total = 0;
  for (const int each : counts) {
    starts.push_back(to_count(total));
    total += static_cast<std::size_t>(each);
  }
  Bytes all(total);
  check(MPI_Allgatherv(own.data(), count, MPI_BYTE, all.data(), counts.data(), starts.data(),
                       MPI_BYTE, handle_));
  std::vector<Bytes> parts;
  for (Rank r = 0; r < size_; ++r) {
    parts.emplace_back(all.begin() + starts[r], all.begin() + starts[r] + counts[r]);
  }
  return parts;
}

void Communicator::gather_each(const Bytes& own,
                               const std::function<void(const Bytes&)>& take) const {
  const std::uint64_t size = own.size();
  std::vector<std::uint64_t> sizes(size_);
  check(MPI_Gather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, 0, handle_));
  if (!is_root()) {
    in_pieces(std::span(own), [&](const std::byte* piece, int count) {
      check(MPI_Send(piece, count, MPI_BYTE, 0, kExchangeTag, handle_));
    });
    return;
  }
  take(own);
  for (Rank peer = 1; peer < size_; ++peer) {
    Bytes bytes(sizes[peer]);
    in_pieces(std::span(bytes), [&](std::byte* piece, int count) {
      check(MPI_Recv(piece, count, MPI_BYTE, to_count(peer), kExchangeTag, handle_,
                     MPI_STATUS_IGNORE));
    });
    take(bytes);
  }
}

std::vector<std::uint64_t> Communicator::transpose(std::span<const std::uint64_t> words) const {
  std::vector<std::uint64_t> received(size_);
  check(MPI_Alltoall(words.data(), 1, MPI_UINT64_T, received.data(), 1, MPI_UINT64_T, handle_));
  return received;
}

void Communicator::exchange(std::span<const std::span<const std::byte>> out,
                            std::span<const std::span<std::byte>> in) const {
  // Unlike MPI_Alltoallv, this needs no `int` displacements, so buffers may be of any size.
  std::vector<MPI_Request> requests;
  std::ranges::copy(out[rank_], in[rank_].begin());
  for (std::size_t step = 1; step < size_; ++step) {
    const Rank peer = (rank_ + step) % size_;
    in_pieces(in[peer], [&](std::byte* piece, int count) {
      check(MPI_Irecv(piece, count, MPI_BYTE, to_count(peer), kExchangeTag, handle_,
                      &requests.emplace_back()));
    });
    in_pieces(out[peer], [&](const std::byte* piece, int count) {
      check(MPI_Isend(piece, count, MPI_BYTE, to_count(peer), kExchangeTag, handle_,
                      &requests.emplace_back()));
    });
  }
  check(MPI_Waitall(to_count(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
}

Collectives::Words Communicator::trade(std::vector<Words> parcels) const {
  Words sizes;
  std::vector<std::span<const std::byte>> out;
  for (const Words& parcel : parcels) {
    sizes.push_back(parcel.size());
    out.push_back(std::as_bytes(std::span(parcel)));
  }
  sizes = transpose(sizes);
  Words received(std::reduce(sizes.begin(), sizes.end()));
  std::vector<std::span<std::byte>> in;
  std::span rest(received);
  for (const std::uint64_t size : sizes) {
    in.push_back(std::as_writable_bytes(rest.first(size)));
    rest = rest.subspan(size);
  }
  exchange(out, in);
  return received;
}

void Communicator::agree(const std::exception_ptr& own) const {
  constexpr std::uint64_t kNone = ~std::uint64_t{0};
  std::uint64_t precedence = kNone;
  MessageWriter writer;
  if (own) {
    const AgreedFailure failure = describe(own);
    precedence = static_cast<std::uint64_t>(failure.cause()) * size() + rank();
    writer.put_array(std::string(failure.what()));
  }
  precedence = min(precedence);
  if (precedence == kNone) return;

  Bytes message = writer.finish();
  broadcast(message, precedence % size());
  const auto text = MessageReader(message).get_array<char>();
  throw AgreedFailure(static_cast<Cause>(precedence / size()), {text.begin(), text.end()});
}

std::vector<Rank> Communicator::node_mates() const {
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  std::vector<Rank> mates = Communicator(node).concatenate(std::span(&rank_, 1));
  check(MPI_Comm_free(&node));
  return mates;
}

Subgroup::Subgroup(const Communicator& parent, std::size_t colour) {
  check(MPI_Comm_split(parent.handle(), to_count(colour), 0, &handle_));
}

}  // namespace kinfill::mpi
