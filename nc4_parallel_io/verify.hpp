#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "common/mpi/world.hpp"
#include "nc4_parallel_io/experiment.hpp"
#include "nc4_parallel_io/layers/file.hpp"
#include "nc4_parallel_io/transfers.hpp"

// An answer is right if every value that is read back is the one that was written.
namespace shakedown::nc4 {

// Neither a float nor an int that a field holds.
inline constexpr Word poison = 0xffffffff;

// What one rank writes to one file: long waves under ten bits of noise, which deflate like a
// model's output. All are whole numbers below 2^24, exact both as floats and as ints.
// Their high bits are all alike, so the warm-up has numbers of any size and sign instead.
//
// Each variable and time step is a different window on one array, a little longer than the slab.
// So all of them differ, yet nothing is computed while the clock runs. O_DIRECT needs windows that
// start on a block, which would repeat whole blocks, so there each block is stamped as it is used.
class Field {
 public:
  Field(const Experiment& experiment, int writer, std::uint64_t seed);

  const Box& slab() const { return slab_; }
  // `transfer.box` must be one of the slab's pieces, at any time step. Good until the next call.
  std::span<const Word> values(const Transfer& transfer) const;
  bool ends_match(const Transfer& transfer, std::span<const Word> read) const;
  // Describes the first value of `read` that is not the one written; empty if there is none.
  std::string mismatch(const Transfer& transfer, std::span<const Word> read) const;

 private:
  // In the slab's own order.
  std::uint64_t first_cell(const Transfer& transfer) const;

  Experiment experiment_;
  Box slab_;
  Buffer buffer_;
};

// Collective. Compares every value, and returns this rank's first mismatch, if any. To check them
// between timed gets, the clock would have to stop while the kernel went on reading ahead.
std::string checked_read(const FileRequest& request, const Field& field, mpi::World& world);

// Collective. Each rank gives its mismatch in the slab of rank `writer`, or nothing; all get the
// lowest rank's, with who wrote and read it. Throws if a full disk may be the cause.
std::string agreed_mismatch(std::string mismatch, int writer, const mpi::World& world);

}  // namespace shakedown::nc4
