# What the installed module needs; a program that uses it finds them through this file too.
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(fyaml REQUIRED IMPORTED_TARGET libfyaml)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)

# Debian's CMake and pkg-config files for ns-3 ask for packages that its libraries do not need.
find_path(NS3_INCLUDE_DIR ns3/simulator.h REQUIRED)
find_library(NS3_CORE_LIBRARY ns3-core REQUIRED)
find_library(NS3_NETWORK_LIBRARY ns3-network REQUIRED)
find_library(NS3_INTERNET_LIBRARY ns3-internet REQUIRED)
add_library(ns3::stock INTERFACE IMPORTED)
target_include_directories(ns3::stock INTERFACE ${NS3_INCLUDE_DIR})
target_link_libraries(ns3::stock INTERFACE ${NS3_INTERNET_LIBRARY} ${NS3_NETWORK_LIBRARY}
                      ${NS3_CORE_LIBRARY})
