shakedown_unit_tests(signoff_tests
  SOURCES agreement_test.cpp blame_test.cpp hostlist_test.cpp records_test.cpp
  LIBRARIES signoff_lib rapidcheck)
set_tests_properties(signoff_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=2000")
shakedown_end_to_end_tests()
