# The Debian packages, which `./dev package` builds. Install.cmake says what is in each.
set(debian ${PROJECT_SOURCE_DIR}/packaging/debian)
set(same "(= ${PROJECT_VERSION})")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_CONTACT "The Weir authors <maintainers@weir.example>")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/DebianLayout.cmake)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Otherwise CPack puts one summary above each package's own.
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")

# Maintainer scripts and the like are in the folder of the package's name.
function(weir_package name description)
  set(fields DEPENDS RECOMMENDS SUGGESTS SECTION)
  cmake_parse_arguments(arg "" "" "${fields}" ${ARGN})
  string(TOUPPER CPACK_DEBIAN_${name} key)
  set(${key}_PACKAGE_NAME ${name} PARENT_SCOPE)
  set(${key}_PACKAGE_SOURCE weir PARENT_SCOPE)
  set(${key}_DESCRIPTION "${description}" PARENT_SCOPE)
  foreach(field ${fields})
    if(arg_${field})
      list(JOIN arg_${field} ", " value)
      set(${key}_PACKAGE_${field} "${value}" PARENT_SCOPE)
    endif()
  endforeach()
  file(GLOB control_files CONFIGURE_DEPENDS ${debian}/${name}/*)
  set(${key}_PACKAGE_CONTROL_EXTRA "${control_files}" PARENT_SCOPE)
endfunction()

weir_package(weir [[
testbed for congestion control on Ethernet AI fabrics
Weir runs one scenario in ns-3 and in a live lab, and compares the two. This
package has the command, the manual and example scenarios. Alone it checks,
imports and exports policies, and runs the controller.]]
  RECOMMENDS weir-sim
  SUGGESTS weir-lab weir-trace)

weir_package(weir-sim [[
simulator of the Weir congestion control testbed
It runs Weir's scenarios on its own threaded engine or in ns-3, with one model
of shared buffers, PFC, ECN, RoCEv2 and collectives. It needs no privileges.]]
  DEPENDS "weir ${same}"
  RECOMMENDS clang)

weir_package(weir-lab [[
live lab of the Weir congestion control testbed
It runs Weir's scenarios on one machine, where eBPF programs mark and pace real
RoCEv2 frames and Open vSwitch forwards them. Its hosts can be containers that
run any program, with an RDMA device for unmodified verbs programs. It needs
root.]]
  DEPENDS "weir ${same}" "weir-sim ${same}" openvswitch-switch redis-tools runc
  RECOMMENDS clang
  SUGGESTS ibverbs-utils iperf3 libopenmpi-dev perftest tshark)

weir_package(weir-agent [[
host agent that marks and paces traffic by a Weir policy
Its eBPF programs classify, mark and pace what a server's kernel sends, and it
sets the NIC's PFC, ETS and DCQCN for hardware RDMA. It needs no other part of
Weir.]]
  # The unit runs kill, and the maintainer scripts deb-systemd-helper and deb-systemd-invoke.
  DEPENDS procps "init-system-helpers (>= 1.52)"
  SUGGESTS weir-trace)

weir_package(weir-trace [[
tracer for the Weir host agent
It shows an agent's marks, congestion notifications, rate changes and pacing
delays, filtered by expressions in C that BCC compiles.]]
  DEPENDS "weir-agent ${same} | weir ${same}")

weir_package(libweir-dev [[
ns-3 module of the Weir congestion control testbed
The static libraries, headers and CMake files with which another ns-3 program
uses Weir's devices, workloads and scenario reader.]]
  DEPENDS libns3-dev libdeflate-dev libfmt-dev libfyaml-dev nlohmann-json3-dev pkgconf
  SUGGESTS cmake
  SECTION libdevel)

include(CPack)
