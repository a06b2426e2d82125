# packages.txt names the Debian package for each of these.
include(ModuleDependencies)
find_package(Threads REQUIRED)

find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf>=1.0)
pkg_check_modules(mnl REQUIRED IMPORTED_TARGET libmnl)
pkg_check_modules(xdp REQUIRED IMPORTED_TARGET libxdp)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(protobuf REQUIRED IMPORTED_TARGET protobuf-lite>=3.21)
find_path(IBVERBS_HEADERS infiniband/verbs.h REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_library(PCAP_LIBRARY pcap REQUIRED)
find_library(BCC_LIBRARY bcc REQUIRED)

find_program(BPF_CLANG clang REQUIRED)
# BTF names each source. These names hold no path of the checkout, and yet lead clang, which runs in
# the build's bpf/, to the lines that the verifier's log quotes.
list(APPEND BPF_CLANG -fdebug-prefix-map=${PROJECT_SOURCE_DIR}/bpf=include/weir/bpf
                      -fdebug-prefix-map=${PROJECT_BINARY_DIR}/bpf=.)
find_program(BPFTOOL bpftool PATHS /usr/sbin REQUIRED)
find_path(D3_DIR d3.min.js PATHS /usr/share/nodejs/d3/dist REQUIRED)
