weir_layer(weir_core PUBLIC weir_bpf fmt::fmt)
