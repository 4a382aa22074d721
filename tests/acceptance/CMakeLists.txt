shakedown_unit_tests(signoff_tests
  SOURCES agreement_test.cpp blame_test.cpp hostlist_test.cpp records_test.cpp
  LIBRARIES signoff_lib rapidcheck)
set_tests_properties(signoff_tests PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=2000")
shakedown_end_to_end_tests(SIDE_BY_SIDE
  test_campaign test_clients test_crashes test_dead_nodes test_doubts test_durations test_examples
  test_fabric test_false_passes test_files test_gpus test_hardware test_idle_nodes test_judging
  test_lanes test_loads test_losses test_miniapps test_notes test_outages test_page test_plan
  test_properties test_racks test_reframe test_repairs test_retests test_ruling test_signs
  test_slumps test_slurm test_soak test_uplinks test_versions test_votes)
set_property(TEST acceptance.test_health APPEND PROPERTY LABELS quiet)
set_tests_properties(acceptance.test_campaign acceptance.test_crashes acceptance.test_dead_nodes
  acceptance.test_examples acceptance.test_idle_nodes acceptance.test_properties
  acceptance.test_soak PROPERTIES COST 2) # The longest start first.
