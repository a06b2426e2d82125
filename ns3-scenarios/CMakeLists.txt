weir_layer(weir_ns3 PUBLIC weir_sim ns3::stock)
weir_program(weir-ns3 libexec/weir weir_ns3 weir_formats)

# Built here so that the linter sees it. Its own CMakeLists.txt builds it against an installed Weir.
add_executable(plain_ns3 EXCLUDE_FROM_ALL examples/plain_ns3.cc)
target_link_libraries(plain_ns3 PRIVATE weir_ns3 weir_formats)
