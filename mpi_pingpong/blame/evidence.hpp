#pragma once

#include "mpi_pingpong/blame/inquiry.hpp"
#include "mpi_pingpong/fabric/fabric.hpp"
#include "mpi_pingpong/plan.hpp"

// Findings, in words.
namespace shakedown::pingpong {

// A message's time, in the terms in which people quote that test and size.
std::string quote(const Plan& plan, double message_seconds);

// `case_name` is as a user would type it.
Suspect suspect_from(const Finding& finding, const Fabric& fabric, const Plan& plan,
                     const std::string& case_name);

}  // namespace shakedown::pingpong
