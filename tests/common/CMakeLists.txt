shakedown_unit_tests(common_tests
  SOURCES arguments_test.cpp contract_test.cpp properties_test.cpp results_test.cpp
  LIBRARIES shakedown::common nlohmann_json::nlohmann_json rapidcheck)
set_tests_properties(common_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=500")
shakedown_shim(hung_exit SOURCES hung_exit.cpp)

if(TARGET shakedown::mpi)
  add_executable(toy_miniapp toy_miniapp.cpp)
  target_link_libraries(toy_miniapp PRIVATE shakedown::mpi)
  shakedown_shim(failed_start SOURCES failed_start.cpp LIBRARIES MPI::MPI_CXX)
  shakedown_shim(hung_finalize SOURCES hung_finalize.cpp LIBRARIES MPI::MPI_CXX)
endif()
shakedown_end_to_end_tests(SIDE_BY_SIDE test_progress)
