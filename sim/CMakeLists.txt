weir_layer(weir_sim PUBLIC weir_core weir_planner weir_plugins)
weir_program(weir-sim libexec/weir weir_sim weir_formats)
