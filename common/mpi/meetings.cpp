// How ranks wait for each other. They tell rank 0 when they arrive, and now and then that they are
// still working; rank 0 passes that on. So a wait outlasts any healthy case, and a time-out on
// rank 0 can name the rank that went silent, which a collective call cannot.
#include <climits>

#include "common/mpi/world.hpp"

namespace shakedown::mpi {
namespace {

enum Tag { working = 1, arrived, released, failing, stepping };

// A rank that is stuck in a call of its own knows more, so its alarm must come first.
constexpr double root_patience = 1.25, others_patience = 1.5;

int count_of(const std::string& text) {
  if (text.size() > INT_MAX) throw std::runtime_error("over 2 GiB of text in one step");
  return static_cast<int>(text.size());
}

void signal(MPI_Comm comm, int rank, Tag tag) {
  POLL_MPI(MPI_Send, nullptr, 0, MPI_BYTE, rank, tag, comm);
}

bool is_complete(MPI_Request& request) {
  int done = 0;
  POLL_MPI(MPI_Test, &request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

struct Message {
  int rank, tag;
  std::string text;
};

// It probes, because MPICH 5.0 can fail to complete a tested MPI_Irecv from any source.
std::optional<Message> try_receive(MPI_Comm comm, int rank, int tag) {
  MPI_Status status{};
  int found = 0, length = 0;
  POLL_MPI(MPI_Iprobe, rank, tag, comm, &found, &status);
  if (found == 0) return std::nullopt;
  POLL_MPI(MPI_Get_count, &status, MPI_BYTE, &length);
  Message message{status.MPI_SOURCE, status.MPI_TAG, std::string(length, '\0')};
  POLL_MPI(MPI_Recv, message.text.data(), length, MPI_BYTE, message.rank, message.tag, comm,
           MPI_STATUS_IGNORE);
  if (message.tag == failing) watchdog::raise({message.text, message.rank});
  return message;
}

}  // namespace

void World::errand() {
  if (rank_ == 0) try_receive(comm_, MPI_ANY_SOURCE, failing);
  if (const char* request = watchdog::stop_request()) tell_root(request);
  if (!meeting_) pulse();
}

void World::pulse() {
  if (clock_.seconds() < next_pulse_) return;
  next_pulse_ = clock_.seconds() + timeout_seconds_ / 8;
  if (rank_ != 0) return signal(comm_, 0, working);
  for (int rank = 1; rank < ranks(); ++rank) signal(comm_, rank, working);
}

void World::tell_root(const std::string& failure) {
  if (rank_ == 0 || !failure_.empty()) return;
  failure_ = failure.substr(0, 1000);  // short enough to leave without this rank's further help
  MPI_Request never_completed = MPI_REQUEST_NULL;
  // Unchecked: it may be MPI that has failed.
  MPI_Isend(failure_.data(), count_of(failure_), MPI_BYTE, 0, failing, comm_, &never_completed);
}

template <class Done>
void World::poll(Idle idle, Done done) const {
  for (const Stopwatch waited; !done();) {
    if (watchdog::errand_due) watchdog::run_errand();
    if (idle == Idle::sleep && waited.seconds() > 1e-3) {
      sleep_seconds(std::min(waited.seconds() / 16, 0.01));
    } else if (oversubscribed_) {
      std::this_thread::yield();  // This may be the very core that the other rank needs.
    }
  }
}

void World::wait(MPI_Request& request, int peer_rank, const char* call) const {
  if (request == MPI_REQUEST_NULL) return;
  heartbeat(call, peer_rank);
  if (!oversubscribed_) return POLL_MPI(MPI_Wait, &request, MPI_STATUS_IGNORE);
  while (!is_complete(request)) std::this_thread::yield();
}

// Returns every rank's text on rank 0.
std::vector<std::string> World::meet(const std::string& text, Idle idle) {
  const auto next_message = [&](int awaited_rank) {
    heartbeat("a barrier", awaited_rank);
    std::optional<Message> message;
    const int source = rank_ == 0 ? MPI_ANY_SOURCE : 0;
    poll(idle, [&] { return (message = try_receive(comm_, source, MPI_ANY_TAG)).has_value(); });
    if (rank_ == 0) pulse();
    return *message;
  };
  meeting_ = true;
  watchdog::patience = rank_ == 0 ? root_patience : others_patience;
  std::vector<std::string> texts(rank_ == 0 ? node_of_.size() : 0);
  if (rank_ == 0) {
    texts[0] = text;
    std::vector<bool> here(texts.size());
    for (int absent = 1; absent < ranks();) {
      if (Message message = next_message(absent); message.tag == arrived) {
        here[message.rank] = true;
        texts[message.rank] = std::move(message.text);
      }
      while (absent < ranks() && here[absent]) ++absent;
    }
    for (int rank = 1; rank < ranks(); ++rank) signal(comm_, rank, released);
  } else {
    MPI_Request arrival = MPI_REQUEST_NULL;
    CALL_MPI(MPI_Isend, text.data(), count_of(text), MPI_BYTE, 0, arrived, comm_, &arrival);
    while (next_message(0).tag != released) continue;
    wait(arrival, 0);
  }
  watchdog::patience = 1;
  meeting_ = false;
  next_pulse_ = clock_.seconds() + timeout_seconds_ / 8;
  return texts;
}

std::string World::broadcast(const std::string& text) {
  wait_for_all();  // Rank 0 may have been reading or writing for a while.
  std::string shared = text;
  int length = count_of(text);
  CALL_MPI(MPI_Bcast, &length, 1, MPI_INT, 0, comm_);
  shared.resize(static_cast<std::size_t>(length));
  CALL_MPI(MPI_Bcast, shared.data(), length, MPI_CHAR, 0, comm_);
  return shared;
}

Stopwatch World::start_together(double expected_seconds) {
  wait_for_all(Idle::spin);
  MPI_Request request = MPI_REQUEST_NULL;
  // This also brings the ranks in step, so that the stopwatch counts little waiting.
  CALL_MPI(MPI_Iallreduce, MPI_IN_PLACE, &expected_seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD,
           &request);
  wait(request, -1, "MPI_Iallreduce");
  next_pulse_ = clock_.seconds() + 4 * expected_seconds + timeout_seconds_ / 4;
  const Stopwatch stopwatch;
  CALL_MPI(MPI_Ibarrier, MPI_COMM_WORLD, &request);
  wait(request, -1, "MPI_Ibarrier");
  return stopwatch;
}

double World::time_together(double expected_seconds, Idle idle, const std::function<void()>& work) {
  MPI_Request all_finished = MPI_REQUEST_NULL;
  if (!work) CALL_MPI(MPI_Ibarrier, comm_, &all_finished);
  const Stopwatch stopwatch = start_together(expected_seconds);
  const double overdue = next_pulse_;
  if (work) work();
  const double seconds = stopwatch.seconds();
  if (work) CALL_MPI(MPI_Ibarrier, comm_, &all_finished);
  // A meeting has every rank report to rank 0, which may still be timing.
  poll(idle, [&] {
    heartbeat();
    return is_complete(all_finished) || clock_.seconds() > overdue;
  });
  wait_for_all(idle);
  wait(all_finished, -1, "MPI_Ibarrier");
  return seconds;
}

void World::in_step(Pair pair, const std::function<void()>& work) const {
  const int peer = pair.partner_of(rank_);
  const auto hand_over = [&](int from) {
    if (rank_ == from) return signal(comm_, peer, stepping);
    MPI_Request request = MPI_REQUEST_NULL;
    CALL_MPI(MPI_Irecv, nullptr, 0, MPI_BYTE, peer, stepping, comm_, &request);
    wait(request, peer);
  };
  hand_over(pair.second);
  work();
  hand_over(pair.first);
}

}  // namespace shakedown::mpi
