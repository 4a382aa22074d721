#include "common/mpi/world.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <array>
#include <climits>
#include <map>
#include <optional>
#include <thread>

#include "common/base/error.hpp"
#include "common/base/text.hpp"
#include "common/run/watchdog.hpp"

namespace shakedown::mpi {
namespace {

using namespace std::chrono_literals;

// Whether this rank's cores, or all the node's ranks' together, are fewer than the ranks on them.
bool short_of_cores(MPI_Comm node) {
  int ranks = 0;
  check(MPI_Comm_size(node, &ranks), "MPI_Comm_size");
  cpu_set_t mine{}, together{};
  const bool known = sched_getaffinity(0, sizeof mine, &mine) == 0;
  std::vector<cpu_set_t> masks(static_cast<std::size_t>(ranks));
  check(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, masks.data(), sizeof mine, MPI_BYTE, node),
        "MPI_Allgather");
  int confined_to_mine = 0;
  for (cpu_set_t& mask : masks) {
    CPU_OR(&together, &together, &mask);
    CPU_OR(&mask, &mask, &mine);
    if (CPU_EQUAL(&mask, &mine)) ++confined_to_mine;
  }
  return known && (confined_to_mine > CPU_COUNT(&mine) || ranks > CPU_COUNT(&together));
}

int as_count(std::size_t bytes) {
  if (bytes > INT_MAX) throw std::runtime_error("over 2 GiB of results in one step");
  return static_cast<int>(bytes);
}

}  // namespace

std::string error_text(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

void fail(int code, const char* call) {
  throw std::runtime_error(fmt::format("{} failed: {}", call, error_text(code)));
}

Fields software() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  std::vector<std::string> words = split(replace_all(split(text.data(), '\n')[0], "\t", " "), ' ');
  std::erase(words, "");
  return {{"mpi", join(words, " ")}};
}

World::World(int& argc, char**& argv) {
  // The watchdog's thread makes no MPI call but MPI_Abort, and a higher thread level costs latency.
  heartbeat("MPI_Init");
  check(MPI_Init(&argc, &argv), "MPI_Init");
  heartbeat("the first collective calls");
  check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check(MPI_Comm_dup(MPI_COMM_WORLD, &comm_), "MPI_Comm_dup");
  check(MPI_Comm_rank(comm_, &rank_), "MPI_Comm_rank");
  map_nodes();
  watchdog::set_pulse([this] { pulse(); });
}

void World::map_nodes() {
  struct Place {
    std::array<char, MPI_MAX_PROCESSOR_NAME> host;
    int lowest_rank_sharing_memory;
    int short_of_cores;
  } mine{};
  int ranks = 0, length = 0;
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_size(comm_, &ranks), "MPI_Comm_size");
  check(MPI_Get_processor_name(mine.host.data(), &length), "MPI_Get_processor_name");
  check(MPI_Comm_split_type(comm_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node),
        "MPI_Comm_split_type");
  check(MPI_Allreduce(&rank_, &mine.lowest_rank_sharing_memory, 1, MPI_INT, MPI_MIN, node),
        "MPI_Allreduce");
  mine.short_of_cores = short_of_cores(node) ? 1 : 0;
  check(MPI_Comm_free(&node), "MPI_Comm_free");

  std::vector<Place> places(static_cast<std::size_t>(ranks));
  check(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, places.data(), sizeof mine, MPI_BYTE, comm_),
        "MPI_Allgather");
  std::map<std::string, int> node_named;
  for (const Place& place : places) {
    oversubscribed_ = oversubscribed_ || place.short_of_cores != 0;
    if (place.lowest_rank_sharing_memory < this->ranks()) {
      node_of_.push_back(node_of(place.lowest_rank_sharing_memory));
      continue;
    }
    const auto [named, fresh] = node_named.emplace(place.host.data(), nodes());
    if (fresh) hosts_.push_back(named->first);
    node_of_.push_back(named->second);
  }
}

int World::ranks_on_node(int node) const {
  return static_cast<int>(std::count(node_of_.begin(), node_of_.end(), node));
}

std::string World::host_of(int rank) const { return hosts_[node_of(rank)]; }

std::string World::link(int rank, int peer) const {
  return node_of(rank) == node_of(peer) ? "intra-node" : "inter-node";
}

Fields World::pair_subject(int rank, int peer) const {
  return {{"host", host_of(rank)}, {"peer", host_of(peer)}, {"rank", rank}, {"peer_rank", peer}};
}

void World::refuse_if_any(const std::string& problem) {
  const std::vector<std::string> problems = gather(problem);
  const auto first = std::find_if(problems.begin(), problems.end(),
                                  [](const auto& text) { return !text.empty(); });
  const int rank = static_cast<int>(first - problems.begin());
  const std::string agreed =
      broadcast(first == problems.end() ? "" : "on " + host_of(rank) + ": " + *first);
  if (!agreed.empty()) throw SharedError(agreed);
}

std::string World::broadcast(const std::string& text) {
  wait_for_all();  // Rank 0 may have been reading or writing for a while.
  heartbeat("MPI_Bcast");
  std::string shared = text;
  int length = as_count(text.size());
  check(MPI_Bcast(&length, 1, MPI_INT, 0, comm_), "MPI_Bcast");
  shared.resize(static_cast<std::size_t>(length));
  check(MPI_Bcast(shared.data(), length, MPI_CHAR, 0, comm_), "MPI_Bcast");
  return shared;
}

std::vector<std::string> World::gather(const std::string& text) {
  wait_for_all();
  heartbeat("MPI_Gather");
  const int length = as_count(text.size());
  std::vector<int> lengths(rank_ == 0 ? node_of_.size() : 0), offsets(lengths.size());
  check(MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, comm_), "MPI_Gather");
  std::size_t total = 0;
  for (std::size_t i = 0; i < lengths.size(); total += lengths[i++]) offsets[i] = as_count(total);
  std::string all(total, '\0');
  check(MPI_Gatherv(text.data(), length, MPI_CHAR, all.data(), lengths.data(), offsets.data(),
                    MPI_CHAR, 0, comm_),
        "MPI_Gatherv");
  std::vector<std::string> texts(lengths.size());
  for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = all.substr(offsets[i], lengths[i]);
  return texts;
}

void World::finalize() {
  MPI_Comm_free(&comm_);
  MPI_Finalize();
}

void World::abort(int status) {
  std::this_thread::sleep_for(150ms);  // A launcher drops the output that it has not yet read.
  MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

void World::leave(int status) {
  std::this_thread::sleep_for(150ms);
  std::_Exit(status);
}

int run_miniapp(int argc, char** argv, const Miniapp& miniapp,
                const std::function<void(Run&, World&)>& measure) {
  std::optional<World> world;
  return shakedown::run_miniapp(
      argc, argv, miniapp, [&](Run& run) { measure(run, *world); },
      [&]() -> Job& { return world.emplace(argc, argv); });
}

}  // namespace shakedown::mpi
