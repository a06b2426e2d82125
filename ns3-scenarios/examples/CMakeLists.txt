cmake_minimum_required(VERSION 3.25)
project(plain_ns3 CXX)

find_package(Weir REQUIRED)
add_executable(plain_ns3 plain_ns3.cc)
target_link_libraries(plain_ns3 PRIVATE Weir::ns3 Weir::formats)
