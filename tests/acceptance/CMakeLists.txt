shakedown_unit_tests(signoff_tests SOURCES blame_test.cpp hostlist_test.cpp records_test.cpp
  LIBRARIES signoff_lib)
shakedown_end_to_end_tests()
