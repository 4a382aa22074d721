#include "nc4_parallel_io/verify.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <optional>

#include "common/base/hash.hpp"
#include "common/base/text.hpp"
#include "common/run/watchdog.hpp"
#include "nc4_parallel_io/collectives.hpp"
#include "nc4_parallel_io/storage.hpp"
#include "nc4_parallel_io/trail.hpp"

namespace shakedown::nc4 {
namespace {

constexpr std::uint64_t block_cells = block_bytes / sizeof(Word), most_aligned_windows = 1024;
constexpr Word least_value = 8'500'000;

// Odd, so that windows seldom repeat a disk block for a file system to deduplicate; and less for
// many records, to keep the array within 16 MB of the slab.
std::uint64_t window_start(const Experiment& e, std::uint64_t record) {
  if (e.direct) return record % most_aligned_windows * block_cells;
  return record * std::min<std::uint64_t>(4099, (4'000'000 / e.records()) | 1);
}

std::uint64_t array_cells(const Experiment& e, const Box& slab) {
  if (slab.empty()) return 0;
  const std::uint64_t windows =
      e.direct ? std::min(e.records(), most_aligned_windows) : e.records();
  return cells(slab.count) + window_start(e, windows - 1);
}

template <class Whole>
Word word_of(const Experiment& e, Whole value) {
  return e.moves_ints() ? static_cast<Word>(value) : std::bit_cast<Word>(static_cast<float>(value));
}

// Of either sign and any length, so that every bit of a float or an int takes both values. As an
// int, -1 would be the poison.
std::int32_t of_any_size(std::uint64_t noise) {
  const auto size = static_cast<std::int32_t>(noise % (1 << 24) >> (noise >> 24) % 24);
  return size > 1 && noise >> 63 != 0 ? -size : size;
}

// Storage that compresses can gain nothing on it. It is a finite float, and so not the poison.
Word incompressible(std::uint64_t noise) {
  constexpr Word exponent = 0x7f800000;
  const auto word = static_cast<Word>(noise);
  return (word & exponent) == exponent ? word & ~Word{1 << 30} : word;
}

// Arches from 0 to 2^16, 512 cells long.
std::uint64_t wave(std::uint64_t place) { return (place % 512) * (512 - place % 512); }

Word cell_value(const Experiment& e, std::uint64_t noise, std::uint64_t y, std::uint64_t x) {
  if (e.deflate == 0 && !e.stores_ints()) return incompressible(noise);
  if (e.is_warm_up) return word_of(e, of_any_size(noise));
  return word_of(e, least_value + 4 * wave(y) + wave(x) + noise % 1024);
}

}  // namespace

Field::Field(const Experiment& experiment, int writer, std::uint64_t seed)
    : experiment_(experiment),
      slab_(experiment.slab(writer)),
      buffer_(array_cells(experiment, slab_)) {
  const std::uint64_t stream = mix(seed, writer);
  const std::span<Word> words = buffer_.words();
  std::uint64_t y = slab_.start[level] * experiment.grid[row] + slab_.start[row], x = 0;
  for (std::uint64_t i = 0; i < words.size(); ++i) {
    if (i % 65536 == 0) heartbeat();
    words[i] = cell_value(experiment, mix(stream + i), y, slab_.start[column] + x);
    if (++x == slab_.count[column]) {
      x = 0;
      ++y;
    }
  }
}

std::uint64_t Field::first_cell(const Transfer& transfer) const {
  Extents first = transfer.box.start;
  first[step] = 0;
  return slab_.index_of(first);
}

std::span<const Word> Field::values(const Transfer& transfer) const {
  if (transfer.box.empty()) return {};
  const std::uint64_t record = transfer.box.start[step] * experiment_.variables + transfer.variable;
  const std::span<Word> words = buffer_.words().subspan(
      window_start(experiment_, record) + first_cell(transfer), cells(transfer.box.count));
  if (experiment_.direct) {
    const Word stamp = word_of(experiment_, least_value + record % 8'000'000);
    for (std::size_t i = 1; i < words.size(); i += block_cells) words[i] = stamp;
  }
  return words;
}

bool Field::ends_match(const Transfer& transfer, std::span<const Word> read) const {
  const std::span<const Word> written = values(transfer);
  return read.front() == written.front() && read[written.size() - 1] == written.back();
}

std::string Field::mismatch(const Transfer& transfer, std::span<const Word> read) const {
  const std::span<const Word> written = values(transfer);
  if (std::equal(written.begin(), written.end(), read.begin())) return {};

  const auto [right, wrong] = std::mismatch(written.begin(), written.end(), read.begin());
  Extents cell = slab_.cell_at(first_cell(transfer) + (right - written.begin()));
  cell[step] = transfer.box.start[step];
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
  const std::vector<Box> pieces = pieces_in_step(e, field.slab(), e.piece_cells());
  const Buffer memory(largest_cells(pieces));
  const std::span<Word> buffer = memory.words();
  std::string mismatch;
  const std::unique_ptr<File> file = open_file(request);
  const Descriptor descriptor(request.name, O_RDONLY);
  std::optional<Trail> trail;
  if (e.drops_reads()) trail.emplace(descriptor, Direction::read);
  for (int variable = 0; variable < e.variables; ++variable) {
    for (std::uint64_t t = 0; t < e.grid[step]; ++t) {
      for (const Box& piece : pieces) {
        const Transfer transfer = transfer_of(variable, t, piece);
        std::fill(buffer.begin(), buffer.end(), poison);
        file->get(transfer, buffer.data());
        if (trail) trail->follow();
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
