weir_layer(weir_service PUBLIC weir_json weir_os PkgConfig::prometheus
           PRIVATE Boost::headers OpenSSL::SSL)
