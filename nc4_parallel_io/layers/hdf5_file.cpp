#include <hdf5.h>

#include <vector>

#include "nc4_parallel_io/layers/calls.hpp"
#include "nc4_parallel_io/layers/file.hpp"

namespace shakedown::nc4 {
namespace {

// A property list or a dataspace: those that one rank can release by itself.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }
  hid_t get() const { return id_; }

 private:
  hid_t id_;
};

Handle properties(hid_t kind) { return Handle(CALL_HDF5(H5Pcreate, kind)); }

// A box of a dataset, as the two dataspaces that a transfer needs.
struct Spaces {
  Spaces(hid_t dataset, const std::vector<hsize_t>& start, const std::vector<hsize_t>& count)
      : in_file(CALL_HDF5(H5Dget_space, dataset)),
        in_memory(
            CALL_HDF5(H5Screate_simple, static_cast<int>(count.size()), count.data(), nullptr)) {
    // A count of zero selects nothing.
    CALL_HDF5(H5Sselect_hyperslab, in_file.get(), H5S_SELECT_SET, start.data(), nullptr,
              count.data(), nullptr);
  }

  Handle in_file, in_memory;
};

// Asks of HDF5 what netCDF asks of it, less the dimension scales and attributes.
class Hdf5File final : public File {
 public:
  Hdf5File(const FileRequest& request, MPI_Info info)
      : e_(request.experiment), type_(e_.stores_ints() ? H5T_NATIVE_INT32 : H5T_NATIVE_FLOAT) {
    CALL_HDF5(H5Pset_dxpl_mpio, transfer_.get(),
              request.access == Access::collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    const Handle access = properties(H5P_FILE_ACCESS);
    CALL_HDF5(H5Pset_fapl_mpio, access.get(), request.comm, info);
    CALL_HDF5(H5Pset_coll_metadata_write, access.get(), true);
    const char* name = request.name.c_str();
    if (request.mode == Mode::create) {
      CALL_HDF5(H5Pset_cache, access.get(), 0, cache_slots, e_.cache_bytes, cache_preemption);
      file_ = CALL_HDF5(H5Fcreate, name, H5F_ACC_EXCL, H5P_DEFAULT, access.get());
      return;
    }
    CALL_HDF5(H5Pset_all_coll_metadata_ops, access.get(), true);
    file_ = CALL_HDF5(H5Fopen, name, H5F_ACC_RDONLY, access.get());
    for (int v = 0; v < e_.variables; ++v) datasets_.push_back(open_dataset(v, 0));
  }

  void define() override {
    const Handle creation = properties(H5P_DATASET_CREATE);
    if (e_.is_chunked()) {
      CALL_HDF5(H5Pset_chunk, creation.get(), e_.dimensions, sizes(e_.chunk).data());
    }
    if (e_.deflate > 0) {
      CALL_HDF5(H5Pset_shuffle, creation.get());
      CALL_HDF5(H5Pset_deflate, creation.get(), e_.deflate);
    }
    if (e_.fills()) {
      const std::int32_t fill = NC_FILL_INT;
      CALL_HDF5(H5Pset_fill_value, creation.get(), H5T_NATIVE_INT32, &fill);
    } else {
      CALL_HDF5(H5Pset_fill_time, creation.get(), H5D_FILL_TIME_NEVER);
    }
    std::vector<hsize_t> now = sizes(e_.grid), most = now;
    if (e_.unlimited) {
      now[step] = 0;
      most[step] = H5S_UNLIMITED;
    }
    const Handle space(CALL_HDF5(H5Screate_simple, e_.dimensions, now.data(), most.data()));
    for (int v = 0; v < e_.variables; ++v) {
      datasets_.push_back(CALL_HDF5(H5Dcreate2, file_, variable_name(v).c_str(), type_, space.get(),
                                    H5P_DEFAULT, creation.get(), H5P_DEFAULT));
    }
    steps_.assign(e_.variables, e_.unlimited ? 0 : e_.grid[step]);
  }

  void put(const Transfer& t, const Word* values) override {
    if (t.box.start[step] == steps_[t.variable]) {
      Extents grown = e_.grid;
      grown[step] = ++steps_[t.variable];
      CALL_HDF5(H5Dset_extent, datasets_[t.variable], sizes(grown).data());
    }
    const Spaces spaces = spaces_of(t);
    CALL_HDF5(H5Dwrite, datasets_[t.variable], type_, spaces.in_memory.get(), spaces.in_file.get(),
              transfer_.get(), values);
  }

  void set_cache(int variable, std::uint64_t bytes) override {
    CALL_HDF5(H5Dclose, datasets_[variable]);
    datasets_[variable] = open_dataset(variable, bytes);
  }

  void get(const Transfer& t, Word* values) override {
    const Spaces spaces = spaces_of(t);
    CALL_HDF5(H5Dread, datasets_[t.variable], type_, spaces.in_memory.get(), spaces.in_file.get(),
              transfer_.get(), values);
  }

  void close() override {
    for (const hid_t dataset : datasets_) CALL_HDF5(H5Dclose, dataset);
    CALL_HDF5(H5Fclose, file_);
  }

 private:
  std::vector<hsize_t> sizes(const Extents& extents) const {
    return {e_.in_file(extents).begin(), e_.in_file(extents).end()};
  }

  hid_t open_dataset(int variable, std::uint64_t cache_bytes) const {
    const Handle access = properties(H5P_DATASET_ACCESS);
    CALL_HDF5(H5Pset_chunk_cache, access.get(), cache_slots, cache_bytes, cache_preemption);
    return CALL_HDF5(H5Dopen2, file_, variable_name(variable).c_str(), access.get());
  }

  Spaces spaces_of(const Transfer& t) const {
    return {datasets_[t.variable], sizes(t.box.start), sizes(t.box.count)};
  }

  const Experiment& e_;
  hid_t type_, file_ = H5I_INVALID_HID;
  Handle transfer_ = properties(H5P_DATASET_XFER);
  std::vector<hid_t> datasets_;
  std::vector<std::uint64_t> steps_;  // that each dataset has so far
};

}  // namespace

std::unique_ptr<File> open_hdf5_file(const FileRequest& request, MPI_Info info) {
  return std::make_unique<Hdf5File>(request, info);
}

}  // namespace shakedown::nc4
