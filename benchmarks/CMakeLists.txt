weir_bpf_programs(weir_yardstick_skeleton yardstick)
weir_layer(weir_benchmarks PUBLIC weir_cli PRIVATE weir_yardstick_skeleton PkgConfig::bpf)

# Not a weir_program, since those are installed.
add_executable(weir-bench main.cc)
target_link_libraries(weir-bench PRIVATE weir_benchmarks)
set_target_properties(weir-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(weir weir-bench)
