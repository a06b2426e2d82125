weir_part(weir_cli_common common PUBLIC weir_formats weir_service Boost::program_options)
weir_part(weir_cli_agent agent PUBLIC weir_cli_common weir_agent_daemon weir_switch_agent)
weir_part(weir_cli_trace trace PUBLIC weir_cli_agent weir_agent_trace)
weir_layer(weir_cli EXCEPT common agent trace PUBLIC weir_cli_agent weir_experiments weir_lab weir_daemon
           weir_chakra)

weir_program(weir bin weir_cli)
# For servers: it links neither the lab nor the simulator.
weir_program(weir-agent bin FROM agent weir_cli_agent)
# Apart, because BCC brings LLVM with it.
weir_program(weir-trace libexec/weir FROM trace weir_cli_trace)
