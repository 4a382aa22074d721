# Run by CPack. It lists what a source archive holds, so that results, builds and a user's own
# contracts stay out of it.
if(CPACK_INSTALL_CMAKE_PROJECTS) # a binary archive
  return()
endif()
foreach(entry .ci .clang-format .clang-tidy .gitignore CMakeLists.txt README.md mypy.ini ruff.toml
        acceptance docs scripts tests
        mpi_pingpong pgas_gather nc4_parallel_io kokkos_umap ocl_uncoalesced)
  file(COPY ${CMAKE_CURRENT_LIST_DIR}/../../${entry} DESTINATION ${CMAKE_INSTALL_PREFIX}
       PATTERN __pycache__ EXCLUDE)
endforeach()

set(VERSION ${CPACK_PACKAGE_VERSION})
set(OUTPUT ${CMAKE_INSTALL_PREFIX}/common/cmake/archived_version.hpp)
include(${CMAKE_CURRENT_LIST_DIR}/WriteVersion.cmake)
