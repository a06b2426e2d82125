weir_layer(weir_sim PUBLIC weir_core weir_controller weir_plugins)
