weir_layer(weir_lab PUBLIC weir_core weir_os weir_agent weir_controller
           PRIVATE PkgConfig::mnl ZLIB::ZLIB Threads::Threads ${PCAP_LIBRARY})
