find_package(GTest REQUIRED)
find_package(MPI COMPONENTS CXX)
find_program(SHAKEDOWN_PYTEST pytest HINTS ${PROJECT_SOURCE_DIR}/.deps/venv/bin REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/bin)

# shakedown_unit_tests(NAME SOURCES ... LIBRARIES ...): one GoogleTest executable.
function(shakedown_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0) # Tests take longer to optimise than to run.
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS unit)
endfunction()

# shakedown_shim(NAME SOURCES ... LIBRARIES ...): a library for LD_PRELOAD.
function(shakedown_shim name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} MODULE ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} ${CMAKE_DL_LIBS})
  if(CMAKE_CXX_FLAGS MATCHES -fsanitize) # A driver's child processes inherit the preload.
    target_compile_options(${name} PRIVATE -fno-sanitize=all)
    target_link_options(${name} PRIVATE -fno-sanitize=all)
  endif()
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/tests/shims)
endfunction()

# Every test_*.py in the calling folder becomes a CTest test. It has the machine to itself, unless
# it is among the files after SIDE_BY_SIDE, which mostly wait or measure nothing.
function(shakedown_end_to_end_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" SIDE_BY_SIDE)
  file(GLOB files CONFIGURE_DEPENDS test_*.py)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM stem)
    add_test(NAME ${folder}.${stem} COMMAND ${SHAKEDOWN_PYTEST} ${file})
    set_tests_properties(${folder}.${stem} PROPERTIES TIMEOUT 1800 LABELS end-to-end
      SKIP_RETURN_CODE 77 ENVIRONMENT SHAKEDOWN_BUILD=${CMAKE_BINARY_DIR})
    if(stem IN_LIST arg_SIDE_BY_SIDE)
      set_tests_properties(${folder}.${stem} PROPERTIES COST 1)
    else()
      set_tests_properties(${folder}.${stem} PROPERTIES RUN_SERIAL ON)
    endif()
  endforeach()
endfunction()

add_subdirectory(support)
add_subdirectory(common)
add_subdirectory(scripts)
add_subdirectory(release)
foreach(part IN LISTS SHAKEDOWN_PARTS)
  if(TARGET ${part} OR (part STREQUAL "acceptance" AND TARGET signoff))
    add_subdirectory(${part})
  endif()
endforeach()
