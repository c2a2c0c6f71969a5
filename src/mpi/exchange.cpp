#include "mpi/exchange.hpp"

#include <thread>

#include "core/collectives.hpp"
#include "core/parallel.hpp"
#include "mpi/messages.hpp"

namespace kinfill::mpi {
namespace {

/// A rank's own queries are searched in this many parts, and requests are served in between.
constexpr std::size_t kOwnParts = 8;
/// A request takes at most this fraction of the room for messages, or for serving.
constexpr std::size_t kRequestsInRoom = 4;

void rest() { std::this_thread::sleep_for(std::chrono::microseconds(50)); }

}  // namespace

/// One set of routes, from the first request to the last reply.
class Exchange::Round {
 public:
  Round(Exchange& exchange, Queries& wave, const Plan& plan, const Routes& routes)
      : exchange_(exchange), wave_(wave), awaited_(routes.size()) {
    const Rank own = exchange.comm_.rank();
    for (std::size_t step = 1; step < routes.size(); ++step) {
      const Rank peer = (own + step) % routes.size();
      if (bits::any(routes[peer])) unsent_.push_back({peer, plan.ids, bits::Cursor(routes[peer])});
    }
    send_requests();
    std::vector<QueryId> ids;
    for (const std::size_t position : bits::Members(routes[own])) ids.push_back(plan.ids[position]);
    own_plan_ = exchange.index_.plan(wave, ids);
  }

  void run() {
    const std::size_t part = std::max(divide_up(own_plan_.ids.size(), kOwnParts),
                                      std::uint64_t{kMaxBatch * thread_count()});
    for (Range own = own_plan_.all(); !own.empty() || !unsent_.empty() || open_ > 0;) {
      exchange_.poll();
      const bool merged = merge_replies();
      if (handed_over_.empty() && own.size() >= kMaxBatch &&
          exchange_.progress_.total().finished > 0)
        own = hand_over(own);
      send_requests();
      if (exchange_.serve()) continue;  // Somebody is waiting for that, so it goes first.
      if (!own.empty()) {
        const Range some = own.take(part);
        exchange_.stats_.visits += some.size();
        exchange_.stats_.work +=
            exchange_.index_.search(wave_, own_plan_, some, [&](double) { exchange_.poll(); });
      } else if (!merged) {
        rest();
      }
    }
  }

 private:
  struct Unsent {
    Rank peer;
    std::span<const QueryId> ids;
    bits::Cursor positions;  ///< In `ids`.
  };

  /// Shares some of `own_plan_` evenly among the shard's holders. Only this rank's part stays.
  Range hand_over(Range own) {
    const Rank rank = exchange_.comm_.rank();
    const Layout& layout = exchange_.router_.layout();
    const Range holders = layout.holders(layout.shard_of(rank));
    handed_over_.resize(holders.size());
    for (std::size_t i = 0; i < holders.size(); ++i) {
      const Range part = own.part(i, holders.size());
      if (holders.begin + i == rank || part.empty()) continue;
      handed_over_[i].resize(bits::words_for(part.end));
      for (std::size_t at = part.begin; at < part.end; ++at) bits::add(handed_over_[i].data(), at);
      unsent_.push_back({holders.begin + i, own_plan_.ids, bits::Cursor(handed_over_[i])});
    }
    return own.part(rank - holders.begin, holders.size());
  }

  /// Peers take turns, so that all have work soon. Limits are read now, so they are the latest.
  void send_requests() {
    const SearchBuffers& buffers = exchange_.buffers_;
    while (!unsent_.empty() && exchange_.requests_.bytes_leaving() < buffers.message_bytes) {
      Unsent next = unsent_.front();
      unsent_.pop_front();
      std::vector<QueryId> ids;
      std::size_t bytes = 0;
      std::size_t gaps = 0;
      for (; next.positions != std::default_sentinel; ++next.positions) {
        const QueryId id = next.ids[*next.positions];
        bytes += Request::bytes_for(wave_, id);
        gaps += wave_.gaps(id).size();
        if (!ids.empty() && (bytes > buffers.message_bytes / kRequestsInRoom ||
                             gaps > exchange_.served_capacity_ / kRequestsInRoom)) {
          unsent_.push_back(next);
          break;
        }
        ids.push_back(id);
      }
      exchange_.requests_.send({next.peer, Request::write(wave_, ids)});
      awaited_[next.peer].push_back(std::move(ids));
      ++open_;
    }
  }

  bool merge_replies() {
    const std::size_t before = open_;
    for (; exchange_.replies_.peek() != nullptr; --open_) {
      const Message reply = exchange_.replies_.take();
      merge_reply(reply.bytes, wave_, awaited_[reply.peer].front());
      awaited_[reply.peer].pop_front();
    }
    return open_ < before;
  }

  Exchange& exchange_;
  Queries& wave_;
  Plan own_plan_;
  Routes handed_over_;  ///< Positions in `own_plan_`.
  std::deque<Unsent> unsent_;
  std::vector<std::list<std::vector<QueryId>>> awaited_;  ///< By peer, which replies in order.
  std::size_t open_ = 0;
};

Exchange::Exchange(const Communicator& comm, ShardView shard, const ShardIndex& index,
                   const SparseRows& sparse_rows, const Router& router,
                   const SearchBuffers& buffers, std::size_t k, OnProgress on_progress)
    : comm_(comm),
      shard_(shard),
      index_(index),
      sparse_rows_(sparse_rows),
      router_(router),
      buffers_(buffers),
      on_progress_(std::move(on_progress)),
      requests_(comm, kRequestTag),
      replies_(comm, kReplyTag),
      row_requests_(comm, kRowRequestTag),
      row_replies_(comm, kRowReplyTag),
      progress_(comm),
      served_(shard.cells.columns, k, buffers.serving_bytes),
      served_capacity_(served_.room()) {}

Queries Exchange::make_wave(std::uint64_t most_gaps) const {
  // A query also has a bit in each rank's route.
  const std::size_t per_gap = Queries::bytes_per_gap(served_.k());
  const std::size_t bytes = buffers_.wave_bytes * per_gap / (per_gap + comm_.size() / 8);
  Queries wave(served_.columns(), served_.k(),
               Queries::bytes_within(bytes, most_gaps, served_.k()));
  if (comm_.size() > 1)
    wave.limit_query_gaps(served_capacity_);  // So any rank can serve any query.
  return wave;
}

void Exchange::report(RowNumber rows_done) {
  state_.rows_done = rows_done;
  poll();
  serve();
}

void Exchange::poll() {
  for (Mailbox* mailbox : mailboxes()) mailbox->progress(buffers_.message_bytes);
  serve_rows();
  progress_.update(state_);
  if (progress_.total().giving_up > 0) throw Abandoned{};
  on_progress_(progress_.total().rows_done);
}

/// Searches for all the requests that have arrived at once, which makes for tighter batches.
bool Exchange::serve() {
  if (replies_.bytes_leaving() >= buffers_.serving_bytes / 2) return false;
  served_.clear();
  std::vector<Message> messages;
  while (const Message* message = requests_.peek()) {
    if (Request(message->bytes).gaps.size() > served_.room()) break;
    Request(messages.emplace_back(requests_.take()).bytes).add_to(served_);
  }
  if (messages.empty()) return false;

  stats_.visits += served_.size();
  stats_.work += index_.search_all(served_, [&](double) { poll(); });
  std::span<Gap> gaps = served_.gaps();
  for (const Message& message : messages) {
    const std::size_t count = Request(message.bytes).gaps.size();
    replies_.send({message.peer, write_reply(served_, gaps.first(count))});
    gaps = gaps.subspan(count);
  }
  return true;
}

void Exchange::find_donors(Queries& wave, Range rows) {
  const auto reach = [&](double fraction) { state_.rows_done = rows.at(fraction); };
  if (comm_.size() == 1) {
    stats_.work += index_.search_all(wave, [&](double fraction) {
      reach(fraction);
      poll();
    });
  } else {
    stats_.work += sparse_rows_.set_limits(wave, [&](double) { poll(); });
    const Plan plan = router_.plan(wave);
    const Routes first = router_.home_routes(plan);
    Round(*this, wave, plan, first).run();
    reach(0.5);
    const Routes second = router_.other_routes(wave, plan);
    Round(*this, wave, plan, second).run();
  }
  reach(1);
}

/// A request lists rows of this shard, and its reply is their cells.
void Exchange::serve_rows() {
  while (row_requests_.peek() != nullptr && row_replies_.bytes_leaving() < buffers_.message_bytes) {
    const Message request = row_requests_.take();
    const auto rows = MessageReader(request.bytes).get_array<LocalRow>();
    MessageWriter writer(kArrayOverhead + rows.size() * shard_.cells.columns * sizeof(double));
    writer.begin_array(rows.size() * shard_.cells.columns);
    for (const LocalRow row : rows) writer.put_part(shard_.cells[row]);
    row_replies_.send({request.peer, writer.finish()});
  }
}

void Exchange::fetch_rows(std::span<const Address> addresses, std::span<const double*> rows) {
  const std::size_t columns = shard_.cells.columns;
  const auto row_at = [&](std::size_t place) {
    return static_cast<LocalRow>(static_cast<std::uint64_t>(addresses[place]));
  };
  // By rank: the places in `rows` that it is to fill. It replies in order.
  std::vector<std::vector<std::uint32_t>> places(comm_.size());
  for (std::uint32_t i = 0; i < addresses.size(); ++i) {
    if (is_gap(addresses[i])) continue;
    const auto shard = static_cast<std::size_t>(addresses[i] / kAddressesPerShard);
    const Rank holder = router_.layout().holder_for(shard, comm_.rank(), 0);
    holder == comm_.rank() ? void(rows[i] = shard_.cells[row_at(i)].data())
                           : places[holder].push_back(i);
  }

  std::size_t awaited = 0;
  const std::size_t at_once =
      fit_count(buffers_.message_bytes / kRequestsInRoom, columns * sizeof(double));
  for (Rank peer = 0; peer < places.size(); ++peer) {
    for (Range rest{0, places[peer].size()}; !rest.empty(); ++awaited) {
      const Range some = rest.take(at_once);
      std::vector<LocalRow> wanted(some.size());
      std::ranges::transform(std::span(places[peer]).subspan(some.begin, some.size()),
                             wanted.begin(), row_at);
      MessageWriter writer;
      writer.put_array(wanted);
      row_requests_.send({peer, writer.finish()});
    }
  }

  fetched_.clear();
  std::vector<std::size_t> filled(comm_.size());
  while (fetched_.size() < awaited) {
    poll();
    if (row_replies_.peek() != nullptr) {
      Message reply = row_replies_.take();
      const auto cells =
          MessageReader(fetched_.emplace_back(std::move(reply.bytes))).get_array<double>();
      for (std::size_t at = 0; at < cells.size(); at += columns)
        rows[places[reply.peer][filled[reply.peer]++]] = &cells[at];
    } else if (!serve()) {
      rest();
    }
  }
}

SearchStats Exchange::stats() {
  SearchStats stats = stats_;
  stats.shards = router_.layout().shards();
  for (const Mailbox* mailbox : mailboxes()) stats.bytes_sent += mailbox->bytes_sent();
  return stats;
}

std::exception_ptr Exchange::run(const std::function<void()>& work) {
  std::exception_ptr failure;
  try {
    work();
    for (state_.finished = 1; poll(), !progress_.over();) {
      if (!serve()) rest();
    }
  } catch (const Abandoned&) {
    state_.finished = 1;
  } catch (...) {
    failure = std::current_exception();
    state_.finished = state_.giving_up = 1;
  }
  drain();
  return failure;
}

/// Throws messages away until none is left anywhere, since MPI must end with nothing in flight.
void Exchange::drain() {
  const auto discard_until = [&](const auto& done) {
    while (!done()) {
      for (Mailbox* mailbox : mailboxes()) {
        mailbox->progress(buffers_.message_bytes + 1);
        while (mailbox->peek() != nullptr) mailbox->take();
      }
      rest();
    }
  };
  discard_until([&] { return progress_.update(state_), progress_.over(); });
  // No rank starts a send any more. A synchronous send completes only once its receive has begun,
  // so when all ranks' sends are complete, only those receives remain to be finished.
  SharedProgress sent(comm_);
  discard_until([&] { return std::ranges::none_of(mailboxes(), &Mailbox::bytes_leaving); });
  discard_until([&] { return sent.update({.finished = 1}), sent.over(); });
  discard_until([&] { return std::ranges::all_of(mailboxes(), &Mailbox::idle); });
}

}  // namespace kinfill::mpi
