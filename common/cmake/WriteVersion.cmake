# cmake -DVERSION=... -DOUTPUT=header -P WriteVersion.cmake. The header is touched only on a change.
set(top ${CMAKE_CURRENT_LIST_DIR}/../..)
set(commit unknown)
if(EXISTS ${top}/.git)
  execute_process(COMMAND git describe --always --abbrev=12 --dirty --exclude=*
    WORKING_DIRECTORY ${top} RESULT_VARIABLE failed OUTPUT_VARIABLE described
    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT failed)
    set(commit ${described})
  endif()
elseif(EXISTS ${CMAKE_CURRENT_LIST_DIR}/archived_version.hpp)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/archived_version.hpp ${OUTPUT} COPYONLY)
  return()
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT
  "#define SHAKEDOWN_VERSION \"${VERSION}\"\n#define SHAKEDOWN_COMMIT \"${commit}\"\n")
