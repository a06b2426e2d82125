# What the installed module needs; a program that uses it finds them through this file too.
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(fyaml REQUIRED IMPORTED_TARGET libfyaml)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)

# Debian's CMake and pkg-config files for ns-3 ask for packages that its libraries do not need.
find_path(NS3_INCLUDE_DIR ns3/simulator.h REQUIRED)
add_library(ns3::stock INTERFACE IMPORTED)
target_include_directories(ns3::stock INTERFACE ${NS3_INCLUDE_DIR})
# The first four are for the programs that use the module.
foreach(ns3_module applications flow-monitor internet-apps point-to-point
                   internet traffic-control network stats core)
  find_library(NS3_${ns3_module}_LIBRARY ns3-${ns3_module} REQUIRED)
  target_link_libraries(ns3::stock INTERFACE ${NS3_${ns3_module}_LIBRARY})
endforeach()
