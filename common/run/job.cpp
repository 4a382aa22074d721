#include "common/run/job.hpp"

#include <cstdlib>

#include "common/run/host.hpp"

namespace shakedown {

std::string Job::host_of(int /*rank*/) const { return host_name(); }

void Job::abort(int status) { std::_Exit(status); }

void Job::leave(int status) { std::_Exit(status); }

}  // namespace shakedown
