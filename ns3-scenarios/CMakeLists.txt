weir_layer(weir_ns3 PUBLIC weir_core weir_controller ns3::stock)
weir_program(weir-sim libexec/weir weir_ns3 weir_formats)
