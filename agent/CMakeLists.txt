weir_layer(weir_agent EXCEPT daemon switch trace PUBLIC weir_core weir_bpf weir_os PkgConfig::mnl
           PRIVATE weir_bpf_skeleton PkgConfig::bpf)
weir_part(weir_agent_daemon daemon PUBLIC weir_agent weir_service
          PRIVATE OpenSSL::Crypto PkgConfig::systemd)
target_compile_definitions(weir_agent_daemon PRIVATE WEIR_VERSION="${PROJECT_VERSION}")

weir_part(weir_switch_agent switch PUBLIC weir_dumps weir_service PRIVATE PkgConfig::hiredis Boost::headers)

weir_part(weir_agent_trace trace PUBLIC weir_agent PRIVATE PkgConfig::bpf ${BCC_LIBRARY})
weir_embed(weir_agent_trace weir_tracer_source ${CMAKE_CURRENT_SOURCE_DIR}/trace/tracer.bcc.c)
weir_embed(weir_agent_trace weir_tracer_prelude ${CMAKE_CURRENT_SOURCE_DIR}/trace/prelude.bcc.h)
weir_embed(weir_agent_trace weir_tracer_event ${PROJECT_SOURCE_DIR}/bpf/trace_event.h)
