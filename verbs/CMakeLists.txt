weir_layer(weir_verbs EXCEPT library PUBLIC weir_wire weir_os)

# The rest runs in a lab's hosts, which see its folder as /dev/weir. It uses only the layer's headers.
set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
weir_program(weir-rsh libexec/weir/verbs FROM rsh -static)
target_include_directories(weir-rsh PRIVATE ${headers})

# Every program of a host loads it, so it must need no more than libc.
file(GLOB library_sources CONFIGURE_DEPENDS library/*.cc)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/library/versions.map)
add_library(weir_ibverbs SHARED ${library_sources})
target_include_directories(weir_ibverbs PRIVATE ${headers})
target_compile_options(weir_ibverbs PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics
                       -ftls-model=initial-exec -U_FORTIFY_SOURCE)
target_link_options(weir_ibverbs PRIVATE -static-libstdc++ -static-libgcc -Wl,--as-needed,--exclude-libs,ALL
                    -Wl,-Bsymbolic,-z,defs,-z,nodelete "-Wl,--version-script=${versions}")
set_target_properties(weir_ibverbs PROPERTIES OUTPUT_NAME ibverbs SUFFIX .so.1 LINK_DEPENDS ${versions}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/weir/verbs)
