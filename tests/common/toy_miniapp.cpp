// A miniapp with made-up figures, which misbehaves on request: `size` bytes take `size` µs.
#include <csignal>
#include <thread>

#include "common/mpi/world.hpp"
#include "common/run/watchdog.hpp"
#include "common/timing/clock.hpp"

namespace {

using namespace shakedown;
using namespace std::chrono_literals;

Miniapp toy() {
  const Axis act{
      "act",
      AxisKind::choice,
      "what --actor does",
      "fine",
      {"fine", "wrong", "skip", "throw", "crawl", "freeze", "die", "stall", "desert", "dawdle"}};
  return {
      .interface = {.schema = {.name = "mpi_pingpong",
                               .axes = {act,
                                        {"size", AxisKind::bytes, "bytes per sample", "8,1KiB"}},
                               .subject = {"host"},
                               .metrics = {{"latency", "s", Better::lower}, {"bandwidth", "B/s"}}},
                    .summary = "Measures nothing.",
                    .options = {{"actor", "RANK", "the rank that acts", "0"}},
                    .presets = {{"classic", "one size", {{"size", "64"}, {"samples", "3"}}}}},
      .tables = [](const std::vector<Case>&) {
        return std::vector<Table>{{{"size"}, {"act"}, {{"latency", "latency", "median", "µs"}}}};
      }};
}

void misbehave(const std::string& act) {
  if (act == "throw") throw std::runtime_error("the toy broke");
  if (act == "crawl") std::this_thread::sleep_for(100ms);
  if (act == "freeze" || act == "desert") std::raise(SIGSTOP);
  if (act == "die") std::raise(SIGKILL);
  if (act == "dawdle") std::this_thread::sleep_for(2500ms);
  if (act == "stall") std::this_thread::sleep_for(1h);
}

void measure(Run& run, mpi::World& world) {
  const int actor = std::stoi(run.settings().options.at("actor"));
  for (const Case& c : run.cases()) {
    run.begin(c);
    const std::string act = world.rank() == actor ? c.text("act") : "fine";
    const std::vector<double> seconds = take_samples(0, run.settings().samples, [&](int) {
      heartbeat("the toy's call");
      misbehave(act);
      return c.number("size") * 1e-6;
    });
    if (rule_holds("act=desert,dawdle", c)) CALL_MPI(MPI_Barrier, MPI_COMM_WORLD);
    Result result{c, {{"host", world.host_of(world.rank())}}};
    result.verify({{"latency", time_statistics(seconds)},
                   {"bandwidth", rate_statistics(seconds, c.number("size"), "B/s")}});
    if (act == "wrong") result.wrong("2 + 2 = 5");
    if (act == "skip") result.skip("not today");
    run.report({result});
  }
}

}  // namespace

int main(int argc, char** argv) { return mpi::run_miniapp(argc, argv, toy(), measure); }
