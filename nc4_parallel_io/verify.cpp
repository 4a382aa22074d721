#include "nc4_parallel_io/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cerrno>

#include "common/base/hash.hpp"
#include "common/base/text.hpp"
#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/storage.hpp"

namespace shakedown::nc4 {
namespace {

// Odd, so that windows seldom repeat a disk block for a file system to deduplicate; and less for
// many records, to keep the array within 16 MB of the slab.
std::uint64_t window_shift(std::uint64_t records) {
  return std::min<std::uint64_t>(4099, (4'000'000 / records) | 1);
}

// Arches from 0 to 2^16, 512 cells long.
std::uint64_t wave(std::uint64_t place) { return (place % 512) * (512 - place % 512); }

}  // namespace

Field::Field(const Experiment& experiment, int writer, std::uint64_t seed)
    : experiment_(experiment),
      slab_(experiment.slab(writer)),
      window_shift_(window_shift(experiment.records())) {
  if (slab_.empty()) return;
  const std::uint64_t stream = mix(seed, writer);
  const bool ints = experiment.moves_ints();
  words_.resize(cells(slab_.count) + (experiment.records() - 1) * window_shift_);
  std::uint64_t y = slab_.start[level] * experiment.grid[row] + slab_.start[row], x = 0;
  for (std::uint64_t i = 0; i < words_.size(); ++i) {
    if (i % 65536 == 0) heartbeat();
    const auto value = static_cast<Word>(8'500'000 + 4 * wave(y) + wave(slab_.start[column] + x) +
                                         mix(stream + i) % 1024);
    words_[i] = ints ? value : std::bit_cast<Word>(static_cast<float>(value));
    if (++x == slab_.count[column]) {
      x = 0;
      ++y;
    }
  }
}

std::span<const Word> Field::values(const Transfer& transfer) const {
  if (transfer.box.empty()) return {};
  Extents first = transfer.box.start;
  const std::uint64_t record = first[step] * experiment_.variables + transfer.variable;
  first[step] = 0;
  return std::span(words_).subspan(record * window_shift_ + slab_.index_of(first),
                                   cells(transfer.box.count));
}

bool Field::ends_match(const Transfer& transfer, std::span<const Word> read) const {
  const std::span<const Word> written = values(transfer);
  return read.front() == written.front() && read[written.size() - 1] == written.back();
}

std::string Field::mismatch(const Transfer& transfer, std::span<const Word> read) const {
  const std::span<const Word> written = values(transfer);
  if (std::equal(written.begin(), written.end(), read.begin())) return {};

  const auto [right, wrong] = std::mismatch(written.begin(), written.end(), read.begin());
  const Extents cell = transfer.box.cell_at(right - written.begin());
  std::vector<std::string> indices;
  for (const std::uint64_t index : experiment_.in_file(cell)) {
    indices.push_back(std::to_string(index));
  }
  const auto text = [&](Word word) {
    if (word == poison) return std::string("nothing");
    return experiment_.moves_ints() ? fmt::format("{}", static_cast<std::int32_t>(word))
                                    : fmt::format("{}", std::bit_cast<float>(word));
  };
  return fmt::format("{}[{}] was written as {} and read as {}", variable_name(transfer.variable),
                     join(indices, ","), text(*right), text(*wrong));
}

std::string checked_read(const FileRequest& request, const Field& field, mpi::World& world) {
  const Experiment& e = request.experiment;
  const std::vector<Box> pieces = pieces_in_step(field.slab(), e.piece_cells());
  std::vector<Word> buffer(largest_cells(pieces));
  std::string mismatch;
  const std::unique_ptr<File> file = open_file(request);
  for (int variable = 0; variable < e.variables; ++variable) {
    for (std::uint64_t t = 0; t < e.grid[step]; ++t) {
      for (const Box& piece : pieces) {
        const Transfer transfer = transfer_of(variable, t, piece);
        std::fill(buffer.begin(), buffer.end(), poison);
        file->get(transfer, buffer.data());
        if (mismatch.empty()) mismatch = field.mismatch(transfer, buffer);
      }
    }
  }
  world.wait_for_all();
  file->close();
  return mismatch;
}

std::string agreed_mismatch(std::string mismatch, int writer, const mpi::World& world) {
  const int reader = world.rank();
  if (!mismatch.empty()) {
    // A library can lose the error of a write that found no room.
    if (disk_is_full()) throw_io_error("a write", ENOSPC);
    mismatch += fmt::format("; rank {} on {} wrote it, and rank {} on {} read it", writer,
                            world.host_of(writer), reader, world.host_of(reader));
  }
  return first_text(mismatch);
}

}  // namespace shakedown::nc4
