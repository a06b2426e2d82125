weir_layer(weir_bpf)

# Compiles each NAME.bpf.c of the current folder into the NAME.skel.h that `target` offers.
# The programs use only the kernel's UAPI headers, so one object loads on any kernel.
function(weir_bpf_programs target)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/skeleton)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bpf/*.h)
  foreach(name ${ARGN})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf.o)
    set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/skeleton/${name}.skel.h)
    add_custom_command(
      OUTPUT ${skeleton}
      COMMAND ${BPF_CLANG} -target bpf -mcpu=v3 -O2 -g -Wall -Wextra -Werror
              -I${PROJECT_BINARY_DIR}/bpf/include -idirafter /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
              -c ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bpf.c -o ${object}.debug
      # Linking drops the DWARF and keeps the BTF.
      COMMAND ${BPFTOOL} gen object ${object} ${object}.debug
      COMMAND ${BPFTOOL} gen skeleton ${object} name ${name}_bpf > ${skeleton}
      DEPENDS ${name}.bpf.c ${headers}
      COMMENT "Building ${name}.bpf.c"
      VERBATIM)
    list(APPEND skeletons ${skeleton})
  endforeach()
  add_library(${target} INTERFACE ${skeletons})
  target_include_directories(${target} SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/skeleton)
endfunction()

weir_bpf_programs(weir_bpf_skeleton algorithm host redirect)
