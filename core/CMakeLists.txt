weir_layer(weir_core EXCEPT wire PUBLIC weir_bpf fmt::fmt)
# As one unit, a packet's whole way through a port is inlined.
set_target_properties(weir_core PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
weir_part(weir_wire wire PUBLIC weir_core PRIVATE PkgConfig::deflate)
