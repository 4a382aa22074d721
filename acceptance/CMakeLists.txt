cmake_minimum_required(VERSION 3.21)
project(acceptance LANGUAGES CXX)
include(${CMAKE_CURRENT_SOURCE_DIR}/../common/cmake/Shakedown.cmake)

install(DIRECTORY contracts reframe DESTINATION ${CMAKE_INSTALL_DATADIR}/shakedown
        PATTERN __pycache__ EXCLUDE)
install(PROGRAMS campaign.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/shakedown)

find_package(Threads REQUIRED)
find_path(MUSTACHE_INCLUDE_DIR mustache.hpp PATH_SUFFIXES kainjow)
if(NOT MUSTACHE_INCLUDE_DIR)
  shakedown_leave_out("signoff needs mustache.hpp, the one header of github.com/kainjow/Mustache \
(Debian: libkainjow-mustache-dev). Set MUSTACHE_INCLUDE_DIR to its folder.")
endif()
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(NOT OPENSSL_FOUND)
  shakedown_leave_out("signoff needs OpenSSL's libcrypto and its headers (Debian: libssl-dev). \
Set OPENSSL_ROOT_DIR to where it is installed.")
endif()
find_package(simdjson QUIET)
if(NOT simdjson_FOUND)
  shakedown_leave_out("signoff needs simdjson (Debian: libsimdjson-dev). \
Add where it is installed to CMAKE_PREFIX_PATH.")
endif()

# The page's template is compiled in, so that signoff runs from anywhere.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS signoff/report/page.html)
file(READ signoff/report/page.html page)
file(CONFIGURE OUTPUT generated/page_template.inc CONTENT "R\"html(@page@)html\"\n" @ONLY)

set(sources
  assessment.cpp options.cpp sha256.cpp
  campaign/arrivals.cpp campaign/circumstances.cpp campaign/crowding.cpp campaign/deaths.cpp
  campaign/fabric.cpp campaign/figures.cpp campaign/history.cpp campaign/host_file.cpp
  campaign/identity.cpp campaign/journal.cpp campaign/launches.cpp campaign/lineage.cpp
  campaign/loader.cpp campaign/numbering.cpp campaign/record_stream.cpp campaign/records.cpp
  campaign/repairs.cpp campaign/roster.cpp campaign/sightings.cpp campaign/version_index.cpp
  campaign/versions.cpp
  judging/baseline.cpp judging/blame.cpp judging/cards.cpp judging/common_ends.cpp judging/cores.cpp
  judging/coverage.cpp judging/debts.cpp judging/exhibits.cpp judging/fallbacks.cpp
  judging/falls.cpp judging/former_misses.cpp judging/hardware.cpp judging/heats.cpp
  judging/judge.cpp judging/label_signs.cpp judging/lanes.cpp judging/last_launches.cpp
  judging/leftovers.cpp judging/levels.cpp judging/lighter_runs.cpp judging/loads.cpp
  judging/loss_signs.cpp judging/misses.cpp judging/mounts.cpp judging/nodes.cpp judging/notes.cpp
  judging/outages.cpp judging/racks.cpp judging/recabling.cpp judging/references.cpp
  judging/renewals.cpp judging/repair_signs.cpp judging/retests.cpp judging/signs.cpp
  judging/soaks.cpp judging/steps.cpp judging/stretches.cpp judging/switches.cpp judging/threads.cpp
  judging/uplinks.cpp judging/voids.cpp judging/votes.cpp judging/whole_runs.cpp
  plan/arrears.cpp plan/launching.cpp plan/planner.cpp
  report/charts.cpp report/commands.cpp report/curves.cpp report/digest.cpp report/fleet.cpp
  report/gnuplot.cpp report/heat_map.cpp report/labels.cpp report/output_file.cpp report/page.cpp
  report/soak.cpp report/terminal.cpp report/wording.cpp)
list(TRANSFORM sources PREPEND signoff/)
add_library(signoff_lib STATIC ${sources})
target_include_directories(signoff_lib SYSTEM PRIVATE
  ${MUSTACHE_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(signoff_lib
  PUBLIC shakedown::common
  PRIVATE CLI11::CLI11 OpenSSL::Crypto simdjson::simdjson Threads::Threads)

add_executable(signoff signoff/main.cpp)
target_link_libraries(signoff PRIVATE signoff_lib)
install(TARGETS signoff)

set(scripts check_nodes launch_step)
list(TRANSFORM scripts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_custom_command(TARGET signoff POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy ${scripts} $<TARGET_FILE_DIR:signoff>)
set_property(TARGET signoff APPEND PROPERTY LINK_DEPENDS ${scripts})
install(PROGRAMS ${scripts} TYPE BIN)
