weir_layer(weir_lab PUBLIC weir_wire weir_os weir_agent weir_switch_agent weir_ovs_driver weir_plugins weir_verbs
           PRIVATE weir_sim weir_bpf_skeleton PkgConfig::bpf PkgConfig::xdp PkgConfig::mnl
                   Threads::Threads ${PCAP_LIBRARY})

# libpcap and the kernel each have a `bpf_insn`.
set_source_files_properties(capture.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Static, so that it runs on any root filesystem.
weir_program(weir-init libexec/weir -static)
