weir_layer(weir_agent PUBLIC weir_core weir_bpf PRIVATE weir_os weir_bpf_skeleton PkgConfig::bpf)
