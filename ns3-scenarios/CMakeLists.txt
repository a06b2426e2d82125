weir_layer(weir_ns3 PUBLIC weir_sim weir_wire ns3::stock)
weir_program(weir-ns3 libexec/weir weir_ns3 weir_formats)

# Built here so that the linter sees them. Their own CMakeLists.txt builds them against an installed Weir.
foreach(example plain_ns3 beside_roce)
  add_executable(${example} EXCLUDE_FROM_ALL examples/${example}.cc)
  target_link_libraries(${example} PRIVATE weir_ns3 weir_formats)
endforeach()
