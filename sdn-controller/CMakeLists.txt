weir_layer(weir_controller EXCEPT daemon PUBLIC weir_core weir_os nlohmann_json::nlohmann_json
           PRIVATE $<BUILD_INTERFACE:Boost::headers>)

# Apart, so that the simulator links no TLS library.
file(GLOB daemon_sources CONFIGURE_DEPENDS daemon/*.cc)
add_library(weir_daemon STATIC ${daemon_sources})
target_link_libraries(weir_daemon PUBLIC weir_controller PRIVATE Boost::headers OpenSSL::SSL)
