find_package(OpenCL REQUIRED)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=120)

shakedown_unit_tests(ocl_uncoalesced_tests SOURCES logic_test.cpp LIBRARIES ocl_uncoalesced_lib)
shakedown_shim(ocl_uncoalesced_faults SOURCES faults.cpp LIBRARIES OpenCL::OpenCL)
shakedown_end_to_end_tests()

add_executable(ocl_bare_loop peers/bare_loop.cpp)
target_link_libraries(ocl_bare_loop PRIVATE OpenCL::OpenCL)
