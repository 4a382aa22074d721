shakedown_unit_tests(nc4_parallel_io_tests
  SOURCES decomposition_test.cpp experiment_test.cpp LIBRARIES nc4_parallel_io_lib)
shakedown_shim(nc4_disk SOURCES disk.cpp)
shakedown_shim(nc4_gets SOURCES gets.cpp)
shakedown_end_to_end_tests()

# The ncdump that belongs to the netCDF under test, if it has one.
get_target_property(includes shakedown::netcdf INTERFACE_INCLUDE_DIRECTORIES)
list(GET includes 0 netcdf_include)
find_program(SHAKEDOWN_NCDUMP ncdump HINTS ${netcdf_include}/../bin)
file(GENERATE OUTPUT ${CMAKE_BINARY_DIR}/tests/nc4_parallel_io.json CONTENT "{
  \"ncdump\": \"${SHAKEDOWN_NCDUMP}\",
  \"cmake\": \"${CMAKE_COMMAND}\",
  \"c_compiler\": \"${CMAKE_C_COMPILER}\"
}\n")
