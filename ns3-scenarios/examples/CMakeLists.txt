cmake_minimum_required(VERSION 3.25)
project(weir_ns3_examples CXX)

find_package(Weir REQUIRED)
foreach(example plain_ns3 beside_roce)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE Weir::ns3 Weir::formats)
endforeach()
