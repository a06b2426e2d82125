weir_layer(weir_bpf)

# The programs use only the kernel's UAPI headers, so one object loads on any kernel.
set(object ${CMAKE_CURRENT_BINARY_DIR}/host.bpf.o)
set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/skeleton/host.skel.h)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/skeleton)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
add_custom_command(
  OUTPUT ${skeleton}
  COMMAND ${BPF_CLANG} -target bpf -mcpu=v2 -O2 -g -Wall -Wextra -Werror
          -I${CMAKE_CURRENT_BINARY_DIR}/include -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
          -c ${CMAKE_CURRENT_SOURCE_DIR}/host.bpf.c -o ${object}.debug
  # Linking drops the DWARF and keeps the BTF.
  COMMAND ${BPFTOOL} gen object ${object} ${object}.debug
  COMMAND ${BPFTOOL} gen skeleton ${object} name host_bpf > ${skeleton}
  DEPENDS host.bpf.c ${headers}
  COMMENT "Building the eBPF programs"
  VERBATIM)

add_library(weir_bpf_skeleton INTERFACE ${skeleton})
target_include_directories(weir_bpf_skeleton SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/skeleton)
