// What the library in a program says to the device in the lab's engine.
//
// A message is a request's place in `Request`, the request, and for some a tail of bytes. Its
// answer is an errno, and then the request's `Reply`. The device trusts none of it, so no field is
// an enum or a bool, of which some values would be undefined.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <variant>

namespace weir::verbs {

// Abstract, and so each network namespace has its own.
inline constexpr std::string_view kSocketName{"\0weir-verbs-1", 13};
// Set for the programs of a workload, to its number.
inline constexpr const char* kWorkloadVariable = "WEIR_WORKLOAD";
inline constexpr const char* kDeviceNamePrefix = "weir_";
inline constexpr const char* kFirmwareVersion = "1.0.0";

// Locally administered.
constexpr uint64_t guid_of(uint32_t address) { return uint64_t{0x020000ff} << 32U | address; }

inline constexpr uint32_t kMostSegments = 16;
inline constexpr uint32_t kMostInlineBytes = 1024;
inline constexpr uint32_t kMostWorkRequests = 32768;  // of one queue
inline constexpr uint32_t kMostCompletions = (1U << 22U) - 1;
inline constexpr uint32_t kMostObjects = 1U << 17U;  // of one program
inline constexpr uint32_t kMostReads = 16;
inline constexpr uint32_t kLongestMessage = 1U << 30U;
// They are all the NIC's address, so that the index which a script has for other NICs will do.
inline constexpr uint32_t kGidCount = 4;
inline constexpr size_t kLongestTail = 65536;

using Handle = uint32_t;  // 0: none
inline constexpr uint32_t kNoWorkload = UINT32_MAX;

// One for the whole lab. Programs can only read it.
struct ClockPage {
  std::atomic<int64_t> now_ps;
  std::atomic<uint32_t> is_fabric_busy;
  int64_t longest_wait_ps;  // a longer one would take too much real time
  int64_t cycles_per_us;
  // What the machine's clocks read at the lab's time 0.
  int64_t realtime_origin_ns;
  int64_t monotonic_origin_ns;
};

// One for each program.
struct ProgramPage {
  std::atomic<uint32_t> news;   // counts what has happened to it, so an empty poll need not ask
  std::atomic<uint32_t> wakes;  // a futex, which counts the ends of its waits too
};

// What the descriptors of completion channels and of contexts give.
struct Event {
  Handle object;  // or 0 for the port
  uint32_t type;  // an ibv_event_type, from a context
};

struct Nothing {};

struct Segment {
  uint64_t address;
  uint32_t length;
  uint32_t key;
};

struct Destination {
  std::array<uint8_t, 16> gid;
  uint32_t flow_label;
  uint8_t is_global;
  uint8_t port;
  uint8_t gid_index;
  uint8_t hop_limit;
  uint8_t traffic_class;
  uint8_t service_level;
};

// As ibv_qp_attr has them.
struct QpAttributes {
  uint32_t state;
  uint32_t current_state;
  uint32_t path_mtu;
  uint32_t queue_key;
  uint32_t receive_psn;
  uint32_t send_psn;
  uint32_t peer_qp;
  uint32_t access;
  Destination destination;
  uint16_t pkey_index;
  uint8_t reads_at_once;
  uint8_t peer_reads_at_once;
  uint8_t rnr_timer;
  uint8_t port;
  uint8_t timeout;
  uint8_t retries;
  uint8_t rnr_retries;
};

// These five are for the server.

// The clock's page comes with the reply.
struct GetClock {
  using Reply = Nothing;
};
struct SleepUntil {
  using Reply = Nothing;
  int64_t time_ps;
};
// With the program's own /proc/self/mem, so that the device can reach no more than the program can.
// Its page comes with the reply.
struct Hello {
  using Reply = uint32_t;  // the host's devices
  uint32_t workload;
};
// It alone has no answer: the page counts a wake by then.
struct WakeAt {
  using Reply = Nothing;
  int64_t time_ps;
};
// With three standard streams. The tail is a host, a zero byte and a script.
struct Launch {
  using Reply = int32_t;  // its exit status
  uint32_t workload;
};

struct DescribeDevice {
  struct Reply {
    uint64_t rate_bps;
    uint32_t address;
    uint32_t mtu;  // an ibv_mtu
    uint32_t interface_index;
    uint32_t is_up;
  };
  uint32_t device;
};
// A descriptor for events comes with the replies to these two.
struct OpenDevice {
  using Reply = Handle;
  uint32_t device;
};
struct CreateChannel {
  using Reply = Handle;
  Handle context;
};
struct CreateDomain {
  using Reply = Handle;
  Handle context;
};
struct RegisterMemory {
  struct Reply {
    Handle handle;
    uint32_t key;
  };
  uint64_t address;
  uint64_t length;
  uint64_t iova;
  Handle domain;
  uint32_t access;
};
struct CreateAddress {
  using Reply = Handle;
  Handle domain;
  Destination destination;
};
struct CreateCq {
  using Reply = Handle;
  Handle context;
  Handle channel;
  uint32_t entries;
};
struct ResizeCq {
  using Reply = Nothing;
  Handle cq;
  uint32_t entries;
};
struct ArmCq {
  using Reply = Nothing;
  Handle cq;
  uint32_t solicited_only;
};
struct PollCq {
  struct Reply {
    uint32_t count;
    uint32_t has_more;
    std::array<ibv_wc, 16> completions;
  };
  Handle cq;
  uint32_t most;
};
struct CreateSrq {
  using Reply = Handle;
  Handle domain;
  uint32_t requests;
  uint32_t segments;
};
struct ModifySrq {
  using Reply = ibv_srq_attr;  // as they now are
  Handle srq;
  uint32_t mask;
  ibv_srq_attr attributes;
};
struct CreateQp {
  struct Reply {
    Handle handle;
    uint32_t number;
  };
  Handle domain;
  Handle send_cq;
  Handle receive_cq;
  Handle srq;
  uint32_t type;
  uint32_t signals_all;
  ibv_qp_cap capacity;
};
struct ModifyQp {
  using Reply = Nothing;
  Handle qp;
  uint32_t mask;
  QpAttributes attributes;
};
struct QueryQp {
  using Reply = QpAttributes;
  Handle qp;
};
// Inline data is its tail.
struct PostSend {
  using Reply = Nothing;
  uint64_t id;
  uint64_t remote_address;
  Handle qp;
  uint32_t opcode;
  uint32_t flags;
  uint32_t immediate;   // in network order
  uint32_t remote_key;  // or a datagram's queue key
  Handle address;
  uint32_t remote_qp;
  uint32_t segment_count;
  std::array<Segment, kMostSegments> segments;
};
struct PostReceive {
  using Reply = Nothing;
  uint64_t id;
  Handle queue;  // a queue pair, or a shared receive queue
  uint32_t segment_count;
  std::array<Segment, kMostSegments> segments;
};
// A context goes with all that is in it. Anything else must be unused.
struct Destroy {
  using Reply = Nothing;
  Handle object;
};

using Request = std::variant<GetClock, SleepUntil, Hello, WakeAt, Launch, DescribeDevice,
                             OpenDevice, CreateChannel, CreateDomain, RegisterMemory, CreateAddress,
                             CreateCq, ResizeCq, ArmCq, PollCq, CreateSrq, ModifySrq, CreateQp,
                             ModifyQp, QueryQp, PostSend, PostReceive, Destroy>;

template <class Kind>
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it is constexpr
inline constexpr auto kRequestCode = static_cast<uint32_t>(Request(Kind{}).index());

}  // namespace weir::verbs
