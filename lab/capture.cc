#include "weir/lab/capture.h"

#include <pcap/pcap.h>

#include "weir/os/fd.h"

namespace weir::lab {
namespace {
constexpr int kSnapLength = 65535;
}

Capture::Capture(std::filesystem::path path)
    : path_(std::move(path)), file_(nullptr, pcap_dump_close) {
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> format(
      pcap_open_dead_with_tstamp_precision(DLT_EN10MB, kSnapLength, PCAP_TSTAMP_PRECISION_NANO),
      pcap_close);
  if (format) file_.reset(pcap_dump_open(format.get(), path_.c_str()));
  if (!file_) os::throw_errno("create " + path_.string());
}

void Capture::record(Time now, std::span<const uint8_t> frame) {
  pcap_pkthdr header{};
  header.ts.tv_sec = now.count() / (1_s).count();
  header.ts.tv_usec = now.count() % (1_s).count() / (1_ns).count();  // nanoseconds, in this format
  header.caplen = header.len = static_cast<bpf_u_int32>(frame.size());
  pcap_dump(reinterpret_cast<u_char*>(file_.get()), &header, frame.data());
  if (std::ferror(pcap_dump_file(file_.get())) != 0) os::throw_errno("write " + path_.string());
}

void Capture::finish() { os::check(pcap_dump_flush(file_.get()), "write " + path_.string()); }

}  // namespace weir::lab
