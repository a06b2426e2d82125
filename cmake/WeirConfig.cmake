# Gives Weir::ns3, the ns-3 module, and Weir::formats, which reads scenarios.
if(NOT TARGET Weir::ns3)
  include(${CMAKE_CURRENT_LIST_DIR}/ModuleDependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/WeirTargets.cmake)
endif()
