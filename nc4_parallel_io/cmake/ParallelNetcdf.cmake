# find_parallel_netcdf(problem): defines shakedown::netcdf, or sets `problem` to the cause.
#
# A machine often has several builds of netCDF, HDF5 and MPI, and a wrong mix links, then crashes.
# So this asks the dynamic loader which HDF5 and MPI a netCDF library really uses.

# The libraries that `file` loads: its "name => path" lines from ldd.
function(nc4_loaded_by file out)
  execute_process(COMMAND ldd ${file} OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[^\t\n /]+ => [^\n(]*[^\n (]" lines "${text}")
  set(${out} "${lines}" PARENT_SCOPE)
endfunction()

# MPI libraries with the same soname share an ABI, as MPICH's and Intel's do.
function(nc4_mpi_sonames lines out)
  list(FILTER lines INCLUDE REGEX "^libmpi(ch)?(_[a-z0-9_]+)?\\.so")
  list(TRANSFORM lines REPLACE " => .*" "")
  set(${out} "${lines}" PARENT_SCOPE)
endfunction()

# A compiler wrapper may link MPI without naming it to CMake, so this looks at a program.
function(nc4_our_mpi_sonames out)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/mpi_probe)
  file(WRITE ${probe}.cpp "#include <mpi.h>\nint main(int n, char** v) { MPI_Init(&n, &v); }\n")
  try_compile(nc4_mpi_probe ${probe}.dir ${probe}.cpp LINK_LIBRARIES MPI::MPI_CXX COPY_FILE ${probe})
  nc4_loaded_by(${probe} lines)
  nc4_mpi_sonames("${lines}" sonames)
  set(${out} "${sonames}" PARENT_SCOPE)
endfunction()

function(nc4_prefixes out)
  set(prefixes ${netCDF_ROOT})
  if(NOT prefixes)
    cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST from_environment)
    set(prefixes ${CMAKE_PREFIX_PATH} ${from_environment} $ENV{netCDF_ROOT} $ENV{NETCDF_DIR}
                 $ENV{NETCDF_ROOT} $ENV{NETCDF_C_ROOT} $ENV{NETCDF_HOME})
    find_program(nc_config nc-config NO_CACHE)
    if(nc_config)
      list(APPEND prefixes ${nc_config}/../..)
    endif()
    list(APPEND prefixes /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/netcdf/mpi
                         ${CMAKE_SYSTEM_PREFIX_PATH})
  endif()
  set(${out} "${prefixes}" PARENT_SCOPE)
endfunction()

# Ends the calling function, whose `problem` names the variable for its answer.
macro(nc4_return text)
  set(${problem} "${text}" PARENT_SCOPE)
  return()
endmacro()

function(nc4_use_netcdf include library our_mpi problem)
  set(parallel "")
  if(EXISTS ${include}/netcdf_meta.h)
    file(STRINGS ${include}/netcdf_meta.h parallel REGEX "#define +NC_HAS_PARALLEL4 +1")
  endif()
  if(NOT parallel)
    nc4_return("${library} is a serial netCDF: it has no parallel netCDF-4 (NC_HAS_PARALLEL4).")
  endif()
  if(library MATCHES "\\.a$")
    nc4_return("${library} is static, and a shared netCDF is needed.")
  endif()

  nc4_loaded_by(${library} loaded)
  nc4_mpi_sonames("${loaded}" its_mpi)
  set(differing ${its_mpi})
  list(REMOVE_ITEM differing ${our_mpi} "")
  if(our_mpi AND its_mpi AND differing STREQUAL its_mpi)
    list(JOIN its_mpi ", " its)
    list(JOIN our_mpi ", " ours)
    nc4_return("${library} was built on another MPI: it uses ${its}, and this build uses ${ours} \
(MPI_CXX_COMPILER is ${MPI_CXX_COMPILER}).")
  endif()

  set(hdf5 ${loaded})
  list(FILTER hdf5 INCLUDE REGEX "^libhdf5[^ ]* => /")
  list(FILTER hdf5 EXCLUDE REGEX "^[^ ]*_hl")
  if(NOT hdf5)
    nc4_return("the HDF5 library of ${library} cannot be found (see ldd); load its module too.")
  endif()
  list(GET hdf5 0 hdf5)
  string(REGEX REPLACE "^[^ ]* => " "" hdf5 "${hdf5}")
  cmake_path(NORMAL_PATH hdf5)
  cmake_path(GET hdf5 PARENT_PATH hdf5_dir)
  string(REGEX MATCH "libhdf5_([a-z]+)[^/]*$" debian_flavour "${hdf5}")
  find_path(hdf5_include H5pubconf.h NO_CACHE NO_DEFAULT_PATH PATHS ${HDF5_ROOT}/include
    ${hdf5_dir}/hdf5/${CMAKE_MATCH_1}/include ${hdf5_dir}/../include ${include})
  if(NOT hdf5_include)
    nc4_return("the headers of ${hdf5}, which ${library} uses, were not found; set HDF5_ROOT.")
  endif()
  file(STRINGS ${hdf5_include}/H5pubconf.h parallel REGEX "#define +H5_HAVE_PARALLEL +1")
  if(NOT parallel)
    nc4_return("${hdf5_include} has the headers of a serial HDF5; set HDF5_ROOT to the parallel \
one that ${library} uses.")
  endif()

  message(STATUS "Found parallel netCDF: ${library}, on ${hdf5}")
  add_library(shakedown::netcdf INTERFACE IMPORTED GLOBAL)
  target_include_directories(shakedown::netcdf INTERFACE ${include} ${hdf5_include})
  target_link_libraries(shakedown::netcdf INTERFACE ${library} ${hdf5})
  set(${problem} "" PARENT_SCOPE)
endfunction()

# Takes the first netCDF that suits, and otherwise says what is wrong with each.
function(find_parallel_netcdf problem)
  nc4_our_mpi_sonames(our_mpi)
  nc4_prefixes(prefixes)
  set(causes "")
  foreach(prefix IN LISTS prefixes)
    cmake_path(ABSOLUTE_PATH prefix BASE_DIRECTORY ${CMAKE_BINARY_DIR} NORMALIZE)
    unset(include)
    unset(library)
    find_path(include netcdf.h NO_CACHE NO_DEFAULT_PATH PATHS ${prefix}/include)
    find_library(library netcdf NO_CACHE NO_DEFAULT_PATH PATHS ${prefix}
      PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
    if(include AND library)
      nc4_use_netcdf(${include} ${library} "${our_mpi}" cause)
      if(NOT cause)
        nc4_return("")
      endif()
      string(FIND "${causes}" "${cause}" seen)
      if(seen EQUAL -1)
        string(APPEND causes "${cause}\n")
      endif()
    endif()
  endforeach()
  if(NOT causes)
    set(causes "netCDF-C was not found.\n")
  endif()
  nc4_return("${causes}Load the module of a parallel netCDF that was built on this MPI, set \
netCDF_ROOT to its prefix, or run scripts/setup.")
endfunction()
