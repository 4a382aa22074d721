#include <vector>

#include "nc4_parallel_io/layers/calls.hpp"
#include "nc4_parallel_io/layers/file.hpp"

namespace shakedown::nc4 {
namespace {

// Some stretches of a file, or of memory, as one datatype.
class Datatype {
 public:
  Datatype(const std::vector<Stretch>& all, std::uint64_t Stretch::*place) {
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
    mpi_call("MPI_Type_create_hindexed", MPI_Type_create_hindexed, static_cast<int>(lengths.size()),
             lengths.data(), offsets.data(), MPI_UINT32_T, &type_);
    mpi_call("MPI_Type_commit", MPI_Type_commit, &type_);
  }
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype() { MPI_Type_free(&type_); }
  MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

// The variables one after another, chunk by chunk, with no metadata and no fill values. Like
// HDF5, it sets a view for each collective transfer, and otherwise moves stretch by stretch.
class MpiioFile final : public File {
 public:
  MpiioFile(const FileRequest& request, MPI_Info info)
      : e_(request.experiment), access_(request.access) {
    const int mode = request.mode == Mode::create ? MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR
                                                  : MPI_MODE_RDONLY;
    mpi_call("MPI_File_open", MPI_File_open, request.comm, request.name.c_str(), mode, info,
             &file_);
  }

  void define() override {}

  void put(const Transfer& t, const Word* values) override {
    if (access_ == Access::collective)
      return move_together("MPI_File_write_all", MPI_File_write_all, t, values);
    move_alone("MPI_File_write_at", MPI_File_write_at, t, values);
  }

  void set_cache(int /*variable*/, std::uint64_t /*bytes*/) override {}

  void get(const Transfer& t, Word* values) override {
    if (access_ == Access::collective)
      return move_together("MPI_File_read_all", MPI_File_read_all, t, values);
    move_alone("MPI_File_read_at", MPI_File_read_at, t, values);
  }

  void close() override { mpi_call("MPI_File_close", MPI_File_close, &file_); }

 private:
  MPI_Offset offset(int variable, std::uint64_t cell) const {
    const std::uint64_t stored = cells(chunks_across(e_.grid, e_.chunk)) * cells(e_.chunk);
    const std::uint64_t bytes = (variable * stored + cell) * sizeof(Word);
    return static_cast<MPI_Offset>(bytes);
  }

  // Open MPI reports a failed write only as a short count.
  static void expect(const char* name, const MPI_Status& status, MPI_Datatype type, int count) {
    int moved = 0;
    if (MPI_Get_count(&status, type, &moved) != MPI_SUCCESS || moved != count) {
      call_failed(name, "it moved less than it was given");
    }
  }

  template <class Function, class Pointer>
  void move_alone(const char* name, Function function, const Transfer& t, Pointer values) const {
    for (const Stretch& one : stretches(t.box, e_.grid, e_.chunk)) {
      const auto length = static_cast<int>(one.length);
      MPI_Status status{};
      mpi_call(name, function, file_, offset(t.variable, one.in_variable), values + one.in_box,
               length, MPI_UINT32_T, &status);
      expect(name, status, MPI_UINT32_T, length);
    }
  }

  template <class Function, class Pointer>
  void move_together(const char* name, Function function, const Transfer& t, Pointer values) const {
    const std::vector<Stretch> all = stretches(t.box, e_.grid, e_.chunk);
    const Datatype in_file(all, &Stretch::in_variable), in_memory(all, &Stretch::in_box);
    mpi_call("MPI_File_set_view", MPI_File_set_view, file_, offset(t.variable, 0), MPI_UINT32_T,
             in_file.get(), "native", MPI_INFO_NULL);
    mpi_call(name, function, file_, values, all.empty() ? 0 : 1, in_memory.get(),
             MPI_STATUS_IGNORE);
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
