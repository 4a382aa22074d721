#pragma once

#include "mpi_pingpong/blame/inquiry.hpp"

// Measuring a suspect again, by turns with something sound in its place.
namespace shakedown::pingpong {

// One measurement; `turn` counts from 0. Nothing if the data arrived wrong.
using Probe = std::function<std::optional<double>(std::size_t turn)>;

struct Standard {
  double level_seconds = 0;  // what the control should take; 0 to find out
  double bar = 1;            // a fault takes more than this many times what is expected
  double expected = 1;       // what a sound suspect may take, as a multiple of the level
};

struct Retest {
  bool confirmed = false;
  std::optional<std::size_t> quick_turn = {};  // at which the suspect showed itself sound
  double seconds = 0, control_seconds = 0;     // medians
};

Retest retest(const Probe& suspect, const Probe& control, Standard standard);

// `finding` with the retest's figures, if that confirmed it.
std::optional<Finding> if_confirmed(Finding finding, const Retest& outcome);

// Holds `trial` for each direction if data goes one way, and says which were slow.
std::optional<Finding> try_each_way(bool one_way,
                                    const std::function<std::optional<Finding>(Direction)>& trial);

// The pair of `part` and `other` in which `part` is seen in this direction.
inline Pair facing(Direction direction, int part, int other) {
  return direction == Direction::receiving ? Pair{other, part} : Pair{part, other};
}

}  // namespace shakedown::pingpong
