// Spoils a process's nth nc_get_vara_float, counted from 1. GET_SKIP=n leaves the buffer as it
// was; GET_CHANGE=n changes its second value.
#include <cmath>
#include <cstddef>

#include "tests/support/interpose.hpp"

extern "C" int nc_get_vara_float(int file, int variable, const std::size_t* start,
                                 const std::size_t* count, float* values) {
  static long calls = 0;
  if (++calls == environment_number("GET_SKIP", 0)) return 0;
  const int code = NEXT(nc_get_vara_float)(file, variable, start, count, values);
  if (calls == environment_number("GET_CHANGE", 0)) values[1] = std::nextafter(values[1], INFINITY);
  return code;
}
