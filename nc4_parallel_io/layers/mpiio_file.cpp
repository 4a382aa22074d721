#include <vector>

#include "nc4_parallel_io/layers/calls.hpp"
#include "nc4_parallel_io/layers/file.hpp"

namespace shakedown::nc4 {
namespace {

// Some stretches of a file, or of memory, as one datatype.
mpi::Datatype datatype_of(const std::vector<Stretch>& all, std::uint64_t Stretch::*place) {
  std::vector<int> lengths;
  std::vector<MPI_Aint> offsets;
  for (const Stretch& one : all) {
    lengths.push_back(static_cast<int>(one.length));
    offsets.push_back(static_cast<MPI_Aint>(one.*place * sizeof(Word)));
  }
  // A view cannot be empty.
  if (all.empty()) {
    lengths.push_back(1);
    offsets.push_back(0);
  }
  mpi::Datatype type;
  MPI_Datatype* const handle = type.out();
  CALL_MPI(MPI_Type_create_hindexed, static_cast<int>(lengths.size()), lengths.data(),
           offsets.data(), MPI_UINT32_T, handle);
  CALL_MPI(MPI_Type_commit, handle);
  return type;
}

// A box, as a collective call takes it.
struct View {
  mpi::Datatype in_file, in_memory;
  int count = 0;  // of `in_memory`: 1, or 0 for an empty box
};

// Open MPI reports a failed write only as a short count.
void expect_whole(const MPI_Status& status, const Stretch& stretch) {
  int moved = 0;
  // Not named to the watchdog, so that the message names the call that fell short.
  POLL_MPI(MPI_Get_count, &status, MPI_UINT32_T, &moved);
  if (moved != static_cast<int>(stretch.length)) call_failed("it moved less than it was given");
}

// The variables one after another, chunk by chunk, with no metadata and no fill values. Like
// HDF5, it sets a view for each collective transfer, and otherwise moves stretch by stretch.
class MpiioFile final : public File {
 public:
  MpiioFile(const FileRequest& request, MPI_Info info)
      : e_(request.experiment), access_(request.access) {
    const int mode = request.mode == Mode::create ? MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR
                                                  : MPI_MODE_RDONLY;
    CALL_MPI_IO(MPI_File_open, request.comm, request.name.c_str(), mode, info, &file_);
  }

  void define() override {}

  void put(const Transfer& t, const Word* values) override {
    if (access_ == Access::collective) {
      const View view = set_view(t);
      CALL_MPI_IO(MPI_File_write_all, file_, values, view.count, view.in_memory.get(),
                  MPI_STATUS_IGNORE);
      return;
    }
    for (const Stretch& one : stretches(t.box, e_.grid, e_.chunk)) {
      MPI_Status status{};
      CALL_MPI_IO(MPI_File_write_at, file_, offset(t.variable, one.in_variable),
                  values + one.in_box, static_cast<int>(one.length), MPI_UINT32_T, &status);
      expect_whole(status, one);
    }
  }

  void set_cache(int /*variable*/, std::uint64_t /*bytes*/) override {}

  void get(const Transfer& t, Word* values) override {
    if (access_ == Access::collective) {
      const View view = set_view(t);
      CALL_MPI_IO(MPI_File_read_all, file_, values, view.count, view.in_memory.get(),
                  MPI_STATUS_IGNORE);
      return;
    }
    for (const Stretch& one : stretches(t.box, e_.grid, e_.chunk)) {
      MPI_Status status{};
      CALL_MPI_IO(MPI_File_read_at, file_, offset(t.variable, one.in_variable), values + one.in_box,
                  static_cast<int>(one.length), MPI_UINT32_T, &status);
      expect_whole(status, one);
    }
  }

  void close() override { CALL_MPI_IO(MPI_File_close, &file_); }

 private:
  MPI_Offset offset(int variable, std::uint64_t cell) const {
    const std::uint64_t stored = cells(chunks_across(e_.grid, e_.chunk)) * cells(e_.chunk);
    const std::uint64_t bytes = (variable * stored + cell) * sizeof(Word);
    return static_cast<MPI_Offset>(bytes);
  }

  View set_view(const Transfer& t) const {
    const std::vector<Stretch> all = stretches(t.box, e_.grid, e_.chunk);
    View view = {.in_file = datatype_of(all, &Stretch::in_variable),
                 .in_memory = datatype_of(all, &Stretch::in_box),
                 .count = all.empty() ? 0 : 1};
    CALL_MPI_IO(MPI_File_set_view, file_, offset(t.variable, 0), MPI_UINT32_T, view.in_file.get(),
                "native", MPI_INFO_NULL);
    return view;
  }

  const Experiment& e_;
  Access access_;
  MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace

std::unique_ptr<File> open_mpiio_file(const FileRequest& request, MPI_Info info) {
  return std::make_unique<MpiioFile>(request, info);
}

}  // namespace shakedown::nc4
