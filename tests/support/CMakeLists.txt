shakedown_shim(coarse_clock SOURCES coarse_clock.cpp)
shakedown_shim(huge_page_size SOURCES huge_page_size.cpp)
if(MPI_FOUND)
  shakedown_shim(yield_when_idle SOURCES yield_when_idle.cpp)
  shakedown_shim(timeline SOURCES timeline.cpp LIBRARIES MPI::MPI_CXX)
  shakedown_shim(node_names SOURCES node_names.cpp LIBRARIES MPI::MPI_CXX)
endif()

file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/tests/build.json CONTENT "{
  \"mpiexec\": \"${MPIEXEC_EXECUTABLE}\",
  \"mpi_compiler\": \"${MPI_CXX_COMPILER}\",
  \"cxx_flags\": \"${CMAKE_CXX_FLAGS}\",
  \"prefix_path\": \"${CMAKE_PREFIX_PATH}\"
}\n")
