# The binary and source archives of the whole tree: `cpack`, and `cpack --config CPackSourceConfig.cmake`.

# The netCDF that scripts/setup compiled lives in the checkout, so an installation takes a copy.
set(own_netcdf ${PROJECT_SOURCE_DIR}/.deps/netcdf)
if(TARGET nc4_parallel_io AND own_netcdf IN_LIST CMAKE_PREFIX_PATH AND EXISTS ${own_netcdf})
  file(GLOB libraries ${own_netcdf}/lib/libnetcdf.so.*)
  install(FILES ${libraries} DESTINATION lib/shakedown)
  set_property(TARGET nc4_parallel_io PROPERTY INSTALL_RPATH $ORIGIN/../lib/shakedown)
endif()
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)
foreach(part IN LISTS SHAKEDOWN_PARTS)
  install(FILES ${part}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/${part} OPTIONAL)
endforeach()

set(CPACK_PACKAGE_NAME shakedown)
set(CPACK_PACKAGE_VERSION ${SHAKEDOWN_VERSION})
set(CPACK_PACKAGE_FILE_NAME
    shakedown-${SHAKEDOWN_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_INSTALLED_DIRECTORIES "${PROJECT_SOURCE_DIR}/common;common")
set(CPACK_INSTALL_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackSource.cmake)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
