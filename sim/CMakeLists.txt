weir_layer(weir_sim PUBLIC weir_core weir_planner weir_plugins)
