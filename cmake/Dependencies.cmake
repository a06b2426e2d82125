# packages.txt names the Debian package for each of these.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
pkg_check_modules(fyaml REQUIRED IMPORTED_TARGET libfyaml)
pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf>=1.0)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
find_library(PCAP_LIBRARY pcap REQUIRED)

# Debian's CMake and pkg-config files for ns-3 ask for packages that its libraries do not need.
find_path(NS3_INCLUDE_DIR ns3/simulator.h REQUIRED)
find_library(NS3_CORE_LIBRARY ns3-core REQUIRED)
find_library(NS3_NETWORK_LIBRARY ns3-network REQUIRED)
add_library(ns3::stock INTERFACE IMPORTED)
target_include_directories(ns3::stock INTERFACE ${NS3_INCLUDE_DIR})
target_link_libraries(ns3::stock INTERFACE ${NS3_NETWORK_LIBRARY} ${NS3_CORE_LIBRARY})

find_program(BPF_CLANG clang REQUIRED)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)
find_path(DYGRAPHS_DIR dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)
