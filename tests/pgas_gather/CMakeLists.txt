shakedown_unit_tests(pgas_gather_tests SOURCES moving_test.cpp patterns_test.cpp
  LIBRARIES pgas_gather_core)
shakedown_shim(pgas_gather_faults SOURCES faults.cpp LIBRARIES MPI::MPI_CXX)
shakedown_shim(pgas_gather_audit SOURCES audit.cpp LIBRARIES MPI::MPI_CXX)
shakedown_end_to_end_tests()
