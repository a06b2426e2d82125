find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time in the product, and compile three times faster this way.
add_compile_options(-O0 -Wno-conversion -Wno-missing-field-initializers)

add_subdirectory(fuzz)

# Apart from the rest of support/, so that a test of the engines builds without the lab.
file(GLOB scenario_sources CONFIGURE_DEPENDS support/*scenario*.cc)
add_library(weir_test_scenarios STATIC ${scenario_sources})
target_include_directories(weir_test_scenarios PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_test_scenarios PUBLIC weir_formats GTest::gmock GTest::gtest_main
                                                 ${RAPIDCHECK_LIBRARY})
target_compile_definitions(weir_test_scenarios PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                       WEIR_BINARY_DIR="${PROJECT_BINARY_DIR}")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
list(REMOVE_ITEM support_sources ${scenario_sources})
add_library(weir_test_support STATIC ${support_sources})
target_link_libraries(weir_test_support PUBLIC weir_test_scenarios weir_lab)

function(weir_tests name)
  cmake_parse_arguments(arg "WITHOUT_LAB" "" "FOLDERS;LIBRARIES;PROPERTIES" ${ARGN})
  list(TRANSFORM arg_FOLDERS APPEND /*.cc)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${arg_LIBRARIES}
                        $<IF:$<BOOL:${arg_WITHOUT_LAB}>,weir_test_scenarios,weir_test_support>)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES TEST_FILTER "-StockKernel*"
                       PROPERTIES LABELS ${name} TIMEOUT 600 ENVIRONMENT "RC_PARAMS=seed=1" ${arg_PROPERTIES})
endfunction()

weir_tests(unit FOLDERS core formats service controller experiments verbs wire LIBRARIES weir_benchmarks ${PCAP_LIBRARY})
weir_tests(convert FOLDERS convert LIBRARIES weir_fuzz_targets weir_benchmarks)
add_dependencies(convert_tests weir)
target_compile_definitions(convert_tests PRIVATE WEIR_SANITIZERS="${WEIR_SANITIZE}")
set_source_files_properties(core/rc_transport_test.cc PROPERTIES COMPILE_OPTIONS -O1)
weir_tests(sim FOLDERS sim LIBRARIES weir_ns3 weir_experiments)
# Threads overlap only where they have cores of their own.
weir_tests(engine WITHOUT_LAB FOLDERS engines LIBRARIES weir_sim PROPERTIES PROCESSORS 2)
if(WEIR_SANITIZE STREQUAL thread)
  target_compile_definitions(engine_tests PRIVATE WEIR_WITHOUT_NS3)
else()
  target_link_libraries(engine_tests PRIVATE weir_ns3)
endif()
weir_tests(system FOLDERS cli lab)
find_library(IBVERBS_LIBRARY ibverbs REQUIRED)
add_executable(exchange lab/programs/exchange.cc)
target_include_directories(exchange PRIVATE .)
target_link_libraries(exchange PRIVATE ${IBVERBS_LIBRARY})
# It runs in a lab's hosts, under a library that is loaded before any sanitizer could be.
target_compile_options(exchange PRIVATE -fno-sanitize=all)
target_link_options(exchange PRIVATE -fno-sanitize=all)
add_dependencies(system_tests weir exchange)
weir_tests(study FOLDERS studies)
add_dependencies(study_tests weir)
weir_tests(promise FOLDERS trust stability LIBRARIES weir_experiments weir_agent_daemon)
add_dependencies(promise_tests weir)

add_library(mock_dcb_driver MODULE agent/mock/dcb_driver.cc)
target_link_libraries(mock_dcb_driver PRIVATE PkgConfig::mnl)
weir_tests(agent FOLDERS agent LIBRARIES weir_service PkgConfig::bpf ${IBVERBS_LIBRARY})
add_dependencies(agent_tests weir mock_dcb_driver)

# What needs fq, VLANs, cgroups of its own or Soft-RoCE, and all that the verifier has a say in.
function(weir_stock_kernel_test name filter)
  add_test(NAME StockKernel.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stock-kernel/boot ${PROJECT_BINARY_DIR}/unpacked
                   $<TARGET_FILE:agent_tests> --gtest_filter=${filter})
  set_tests_properties(StockKernel.${name} PROPERTIES LABELS stock-kernel TIMEOUT 600 COST 100
                       SKIP_RETURN_CODE 77)
endfunction()
weir_stock_kernel_test(Pacing "Pacing.*:Attachment.*:StockKernel.*:StockKernelSharedPort.*")
weir_stock_kernel_test(SoftRoce "StockKernelSoftRoce.*:HostPrograms*:OwnAlgorithmInKernel.*:Trace.CountsWhatTheAgentCounts")
