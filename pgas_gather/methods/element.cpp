#include "common/timing/watchdog.hpp"
#include "pgas_gather/methods/method.hpp"
#include "pgas_gather/window.hpp"

namespace shakedown::pgas {
namespace {

// MPI keeps a few hundred bytes for each operation until the flush.
const std::uint64_t most_outstanding = getenv("OUT") ? atoi(getenv("OUT")) : 1024;

class Element final : public Method {
 public:
  explicit Element(const Task& task)
      : task_(task), window_(*task.pair, task.access.extent, Window::Kind::rma) {}

  Array owned() const override { return window_.array(); }
  void sync() override { window_.sync(); }

  void move(const Batch& batch) override {
    if (!task_.is_origin()) return;
    const Access& access = task_.access;
    const bool copy = task_.experiment.op == Op::copy;
    std::uint64_t started = 0;
    for (std::uint64_t row = batch.first; row < batch.first + batch.rows; ++row) {
      for (const Index offset : access.offsets) {
        const std::uint64_t index = offset + access.delta * row;
        start(task_.origin.data + (copy ? index : started), window_.displacement(index));
        if (++started % most_outstanding == 0) window_.flush();
      }
    }
    if (started % most_outstanding != 0) window_.flush();
  }

 private:
  void start(double* mine, MPI_Aint theirs) const {
    constexpr int owner = Pair::owner_rank;
    if (task_.experiment.op == Op::gather) {
      heartbeat("MPI_Get", task_.pair->partner());
      mpi::check(MPI_Get(mine, 1, MPI_DOUBLE, owner, theirs, 1, MPI_DOUBLE, window_.handle()),
                 "MPI_Get");
    } else if (!task_.access.overlaps) {
      heartbeat("MPI_Put", task_.pair->partner());
      mpi::check(MPI_Put(mine, 1, MPI_DOUBLE, owner, theirs, 1, MPI_DOUBLE, window_.handle()),
                 "MPI_Put");
    } else {
      // Two puts to one element are undefined without a flush between; accumulates keep their
      // order.
      heartbeat("MPI_Accumulate", task_.pair->partner());
      mpi::check(MPI_Accumulate(mine, 1, MPI_DOUBLE, owner, theirs, 1, MPI_DOUBLE, MPI_REPLACE,
                                window_.handle()),
                 "MPI_Accumulate");
    }
  }

  Task task_;
  Window window_;
};

}  // namespace

std::unique_ptr<Method> make_element(const Task& task) { return std::make_unique<Element>(task); }

}  // namespace shakedown::pgas
