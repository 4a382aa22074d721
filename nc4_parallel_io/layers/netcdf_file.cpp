#include <netcdf.h>
#include <netcdf_par.h>

#include <array>
#include <vector>

#include "nc4_parallel_io/layers/calls.hpp"
#include "nc4_parallel_io/layers/file.hpp"

namespace shakedown::nc4 {
namespace {

static_assert(std::is_same_v<std::size_t, std::uint64_t>, "extents go to netCDF as they are");

class NetcdfFile final : public File {
 public:
  NetcdfFile(const FileRequest& request, MPI_Info info)
      : e_(request.experiment), access_(request.access), ids_(e_.variables) {
    const char* name = request.name.c_str();
    if (request.mode == Mode::create) {
      CALL_NETCDF(nc_set_chunk_cache, e_.cache_bytes, cache_slots, cache_preemption);
      CALL_NETCDF(nc_create_par, name, NC_NETCDF4 | NC_NOCLOBBER, request.comm, info, &file_);
      return;
    }
    CALL_NETCDF(nc_open_par, name, NC_NOWRITE, request.comm, info, &file_);
    for (int v = 0; v < e_.variables; ++v) {
      CALL_NETCDF(nc_inq_varid, file_, variable_name(v).c_str(), &ids_[v]);
      set_access(ids_[v]);
      if (e_.is_chunked()) set_cache(v, 0);
    }
  }

  void define() override {
    int old_mode = 0;
    if (!e_.fills()) CALL_NETCDF(nc_set_fill, file_, NC_NOFILL, &old_mode);
    constexpr std::array names = {"time", "level", "lat", "lon"};
    std::vector<int> dimensions;
    for (std::size_t d = names.size() - e_.dimensions; d < names.size(); ++d) {
      CALL_NETCDF(nc_def_dim, file_, names[d],
                  d == step && e_.unlimited ? NC_UNLIMITED : e_.grid[d],
                  &dimensions.emplace_back());
    }
    for (int v = 0; v < e_.variables; ++v) {
      CALL_NETCDF(nc_def_var, file_, variable_name(v).c_str(), e_.stores_ints() ? NC_INT : NC_FLOAT,
                  e_.dimensions, dimensions.data(), &ids_[v]);
      CALL_NETCDF(nc_def_var_chunking, file_, ids_[v], e_.is_chunked() ? NC_CHUNKED : NC_CONTIGUOUS,
                  e_.is_chunked() ? e_.in_file(e_.chunk).data() : nullptr);
      if (e_.deflate > 0) {
        CALL_NETCDF(nc_def_var_deflate, file_, ids_[v], NC_SHUFFLE, 1, e_.deflate);
      }
    }
    CALL_NETCDF(nc_enddef, file_);
    for (const int id : ids_) set_access(id);
  }

  void put(const Transfer& t, const Word* values) override {
    CALL_NETCDF(nc_put_vara_float, file_, ids_[t.variable], e_.in_file(t.box.start).data(),
                e_.in_file(t.box.count).data(), reinterpret_cast<const float*>(values));
  }

  void set_cache(int variable, std::uint64_t bytes) override {
    CALL_NETCDF(nc_set_var_chunk_cache, file_, ids_[variable], bytes, cache_slots,
                cache_preemption);
  }

  void get(const Transfer& t, Word* values) override {
    CALL_NETCDF(nc_get_vara_float, file_, ids_[t.variable], e_.in_file(t.box.start).data(),
                e_.in_file(t.box.count).data(), reinterpret_cast<float*>(values));
  }

  void close() override { CALL_NETCDF(nc_close, file_); }

 private:
  // Stated either way, since the default has changed between releases.
  void set_access(int id) const {
    CALL_NETCDF(nc_var_par_access, file_, id,
                access_ == Access::collective ? NC_COLLECTIVE : NC_INDEPENDENT);
  }

  const Experiment& e_;
  Access access_;
  int file_ = -1;
  std::vector<int> ids_;
};

}  // namespace

std::unique_ptr<File> open_netcdf_file(const FileRequest& request, MPI_Info info) {
  return std::make_unique<NetcdfFile>(request, info);
}

}  // namespace shakedown::nc4
