add_library(weir_fuzz_targets STATIC targets.cc file_targets.cc message_targets.cc chakra_target.cc
            verbs_target.cc counter_targets.cc)
target_include_directories(weir_fuzz_targets PUBLIC ..)
target_link_libraries(weir_fuzz_targets PUBLIC weir_experiments weir_lab weir_agent_trace weir_chakra)
target_compile_definitions(weir_fuzz_targets PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(weir_fuzz_targets PRIVATE -Wno-conversion -Wno-missing-field-initializers)

# Always compiled, so that it is linted; linked only by `./dev fuzz`, which has clang.
add_library(weir_fuzz_main OBJECT main.cc)
target_link_libraries(weir_fuzz_main PUBLIC weir_fuzz_targets)
if(WEIR_FUZZ)
  add_executable(weir-fuzz)
  target_link_libraries(weir-fuzz PRIVATE weir_fuzz_main)
  target_link_options(weir-fuzz PRIVATE -fsanitize=fuzzer)
endif()
