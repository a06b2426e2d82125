weir_layer(weir_os PUBLIC weir_core)
