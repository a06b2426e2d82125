# The simulator links only the planner, which needs no socket and no switch.
weir_layer(weir_planner EXCEPT drivers daemon PUBLIC weir_core weir_json weir_os
           PRIVATE $<BUILD_INTERFACE:Boost::headers>)
weir_part(weir_ovs_driver drivers/ovs PUBLIC weir_planner weir_service PRIVATE Boost::headers)
weir_part(weir_sonic_driver drivers/sonic PUBLIC weir_planner weir_service weir_formats)
weir_part(weir_daemon daemon PUBLIC weir_ovs_driver weir_sonic_driver)
