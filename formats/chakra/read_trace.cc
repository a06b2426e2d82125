// A trace's file is a header and then nodes: protobuf messages, each after its length as a varint.
// Only this file sees protobuf's headers, which are slow to compile.
#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <memory>
#include <system_error>
#include <trace.pb.cc>  // NOLINT(bugprone-suspicious-include): so that it is compiled with its headers
#include <utility>

#include "weir/core/error.h"
#include "weir/formats/chakra/trace.h"
#include "weir/formats/keys/limits.h"

namespace weir::formats::chakra {
namespace {

namespace pb = google::protobuf::io;
namespace wire = weir::chakra::wire;

constexpr Bytes kLargestTrace = 4_GB;  // unpacked
constexpr Bytes kLargestHeader = 64_MB;
constexpr Bytes kLargestNode = 4_MB;
// Real traces unpack to tens of times their size, and a file of zeros to a thousand times.
constexpr int64_t kMostUnpackedForEachByte = 300;
constexpr Bytes kUnpackedFreely = 64_MB;
constexpr size_t kLongestLabel = 48;
constexpr size_t kLongestGroupName = 1000;

// The messages of a file. zlib passes on as it is what is not gzipped.
class MessageFile : pb::CopyingInputStream {
 public:
  explicit MessageFile(const std::filesystem::path& path)
      : path_(path.string()), file_(gzopen(path.c_str(), "rbe"), gzclose), stream_(this, 1 << 16) {
    if (!file_) {
      throw InputError(fmt::format("cannot read {}: {}; check the path", path_,
                                   std::generic_category().message(errno)));
    }
  }

  // False at the end of the file. `place` says where in it the message is, for an error.
  template <class Place>
  bool next(google::protobuf::MessageLite& message, Bytes largest, Place place) {
    pb::CodedInputStream input(&stream_);
    const void* ahead = nullptr;
    int count = 0;
    const bool has_more = input.GetDirectBufferPointer(&ahead, &count);
    if (!has_more && problem_.empty()) return false;
    uint64_t size = 0;
    const bool has_size = has_more && input.ReadVarint64(&size);
    if (has_size && size > static_cast<uint64_t>(largest.count())) {
      fail(
          fmt::format("the message {} is larger than the limit of {}; check that this is a Chakra "
                      "trace",
                      place(), to_string(largest)));
    }
    if (!has_size || !input.ReadString(&bytes_, static_cast<int>(size))) {
      fail(
          problem_.empty() || is_cut_
              ? fmt::format("the file is cut off {}, or is no Chakra trace; copy it again", place())
              : problem_);
    }
    if (!message.ParseFromString(bytes_))
      fail(fmt::format("the message {} is damaged; check that this is a Chakra trace", place()));
    return true;
  }

  [[noreturn]] void fail(std::string_view problem_and_remedy) const {
    throw InputError(fmt::format("{}: {}", path_, problem_and_remedy));
  }

 private:
  int Read(void* buffer, int size) override {
    const int count = gzread(file_.get(), buffer, static_cast<unsigned>(size));
    unpacked_ += Bytes(std::max(0, count));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (count <= 0 && status != Z_OK) {
      is_cut_ = status == Z_BUF_ERROR;
      problem_ = status == Z_ERRNO ? std::generic_category().message(errno) + "; check the file"
                                   : "its gzip data is damaged; copy it again";
    } else if (unpacked_ > kLargestTrace) {
      problem_ = fmt::format("it holds more than the limit of {}; trace fewer iterations",
                             to_string(kLargestTrace));
    } else if (unpacked_ > kUnpackedFreely &&
               unpacked_.count() / kMostUnpackedForEachByte > gzoffset(file_.get())) {
      problem_ = fmt::format(
          "it unpacks to over {} times its size, which is the limit; if it is a trace, gunzip it",
          kMostUnpackedForEachByte);
    }
    return problem_.empty() ? count : -1;
  }

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  pb::CopyingInputStreamAdaptor stream_;
  std::string bytes_;
  Bytes unpacked_;
  std::string problem_;  // why the bytes ended early
  bool is_cut_ = false;
};

std::optional<int64_t> number_of(const wire::Attribute& attribute) {
  const auto clamped = [](uint64_t value) {
    return static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX));
  };
  if (attribute.has_int32_val()) return attribute.int32_val();
  if (attribute.has_int64_val()) return attribute.int64_val();
  if (attribute.has_uint32_val()) return attribute.uint32_val();
  if (attribute.has_uint64_val()) return clamped(attribute.uint64_val());
  if (attribute.has_bool_val()) return attribute.bool_val() ? 1 : 0;
  if (attribute.has_sint32_val()) return attribute.sint32_val();
  if (attribute.has_sint64_val()) return attribute.sint64_val();
  if (attribute.has_fixed32_val()) return attribute.fixed32_val();
  if (attribute.has_fixed64_val()) return clamped(attribute.fixed64_val());
  if (attribute.has_sfixed32_val()) return attribute.sfixed32_val();
  if (attribute.has_sfixed64_val()) return attribute.sfixed64_val();
  return std::nullopt;
}

// Short and in plain ASCII. A kernel's name may have thousands of characters.
std::string label_of(std::string_view name) {
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string label(name.substr(0, kLongestLabel));
  std::ranges::replace_if(
      label, [](char c) { return c < ' ' || c > '~'; }, '_');
  std::ranges::replace(label, '@', '_');  // it marks the names that a program adds
  return label;
}

class TraceReader {
 public:
  TraceReader(const std::filesystem::path& path, uint32_t rank, Reading& reading)
      : file_(path), reading_(reading), trace_{path, rank} {}

  Trace read() {
    wire::Header header;
    if (!file_.next(header, kLargestHeader, [] { return "at its start"; }))
      file_.fail("the file is empty; copy it again");
    if (header.node_type() != 0)
      file_.fail(
          "it does not start with Chakra's GlobalMetadata; convert it with a current Chakra");
    const auto place = [&] {
      return trace_.nodes.empty() ? "after its header" : fmt::format("after node {}", node_.id);
    };
    while (file_.next(message_, kLargestNode, place)) add_node();
    if (trace_.nodes.empty())
      file_.fail("the file has no nodes, so it may be cut off; copy it again");
    resolve_dependencies();
    sort_by_dependencies(trace_, reading_.texts);
    return std::move(trace_);
  }

 private:
  enum Type : uint8_t {
    kInvalid,
    kMetadata,
    kLoad,
    kStore,
    kCompute,
    kSend,
    kReceive,
    kCollective
  };

  [[noreturn]] void fail(std::string_view problem_and_remedy) const {
    trace_.fail(node_, reading_.texts, problem_and_remedy);
  }

  const wire::Attribute* attribute(std::string_view name) const {
    const auto found =
        std::find_if(message_.attr().begin(), message_.attr().end(),
                     [&](const wire::Attribute& each) { return each.name() == name; });
    return found == message_.attr().end() ? nullptr : &*found;
  }

  std::optional<int64_t> number(std::string_view name, int64_t least, int64_t most) const {
    const wire::Attribute* found = attribute(name);
    if (found == nullptr) return std::nullopt;
    const std::optional<int64_t> value = number_of(*found);
    if (!value || *value < least || *value > most)
      fail(fmt::format("its {} will not do; use a whole number from {} to {}", name, least, most));
    return value;
  }

  int64_t required(std::string_view name, int64_t most, std::string_view why = "") const {
    if (const std::optional<int64_t> value = number(name, 0, most)) return *value;
    fail(fmt::format("it has no {}{}; add that attribute", name, why));
  }

  void add_node() {
    node_ = {.id = message_.id(), .name = reading_.texts.add(label_of(message_.name()))};
    if (++reading_.nodes > kMostNodes)
      fail("the traces have more than the limit of 20 million nodes; trace fewer iterations");
    if (!places_.try_emplace(node_.id, trace_.nodes.size()).second)
      fail("an earlier node has this id; give each node its own");
    is_from_pytorch_ |= attribute("rf_id") != nullptr;
    read_operation();
    node_.first_dependency = static_cast<uint32_t>(ids_.size());
    ids_.insert(ids_.end(), message_.data_deps().begin(), message_.data_deps().end());
    ids_.insert(ids_.end(), message_.ctrl_deps().begin(), message_.ctrl_deps().end());
    node_.dependency_count = static_cast<uint32_t>(ids_.size()) - node_.first_dependency;
    data_counts_.push_back(static_cast<uint32_t>(message_.data_deps_size()));
    if ((reading_.dependencies += node_.dependency_count) > kMostDependencies)
      fail(
          "the traces have more than the limit of 200 million dependencies; trace fewer "
          "iterations");
    trace_.nodes.push_back(node_);
  }

  void read_operation() {
    const int type = message_.type();
    if (type < kInvalid || type > kCollective)
      fail(fmt::format("its type is {}, and Weir knows 0 to 7; check the trace's version", type));
    if (message_.name().find("process_group:init") != std::string::npos)
      trace_.process_groups = message_.inputs().values();
    if (type == kLoad || type == kStore) ++reading_.memory_nodes;
    if (type < kCompute) return;
    const bool is_on_cpu = number("is_cpu_op", 0, 1).value_or(0) != 0;
    // Older converters mark the call that launches a collective as one too, and give it no size.
    const bool is_launch = type != kCompute && is_on_cpu && attribute("comm_size") == nullptr;
    if (is_launch) ++reading_.cpu_calls;
    if (type == kCompute || is_launch) return read_compute(is_on_cpu);
    if (type == kCollective) return read_collective();
    read_message(type == kSend);
  }

  void read_compute(bool is_on_cpu) {
    node_.kind = is_on_cpu ? TraceNode::Kind::cpu : TraceNode::Kind::gpu;
    double seconds = static_cast<double>(message_.duration_micros()) / 1e6;
    if (seconds > 0) {
      ++reading_.timed_nodes;
    } else if (const auto operations = number("num_ops", 0, INT64_MAX); operations && !is_on_cpu) {
      ++reading_.nodes_with_only_work;
      seconds = seconds_for(*operations, number("tensor_size", 0, INT64_MAX).value_or(0));
    }
    if (seconds > kLongestTime.over(1_s)) fail("it takes over an hour; check its duration");
    node_.duration = message_.duration_micros() > 0
                         ? 1_us * static_cast<int64_t>(message_.duration_micros())
                         : 1_ns * std::llround(seconds * 1e9);
  }

  double seconds_for(int64_t operations, int64_t bytes) const {
    if (!reading_.roofline) return 0;
    const auto& [flops, memory_rate] = *reading_.roofline;
    return std::max(static_cast<double>(operations) / flops,
                    memory_rate ? static_cast<double>(bytes) / *memory_rate : 0);
  }

  void read_collective() {
    node_.kind = TraceNode::Kind::collective;
    node_.type = static_cast<CollectiveType>(
        required("comm_type", static_cast<int64_t>(CollectiveType::barrier)));
    if (node_.type != CollectiveType::barrier)
      node_.size = Bytes(required("comm_size", kLargestSize.count()));
    const wire::Attribute* group = attribute("pg_name");
    if (group == nullptr) group = attribute("comm_group");
    if (group != nullptr) {
      const std::optional<int64_t> numbered = number_of(*group);
      if (group->string_val().size() > kLongestGroupName)
        fail("its pg_name is too long; shorten it");
      node_.group = reading_.texts.add(numbered ? std::to_string(*numbered) : group->string_val());
    }
    if (const wire::Attribute* dimensions = attribute("involved_dim");
        dimensions != nullptr && std::ranges::count(dimensions->bool_list().values(), false) != 0)
      ++reading_.calls_in_some_dimensions;
  }

  void read_message(bool is_send) {
    node_.kind = is_send ? TraceNode::Kind::send : TraceNode::Kind::receive;
    node_.peer =
        static_cast<uint32_t>(required(is_send ? "comm_dst" : "comm_src", kMostTraceRanks - 1,
                                       ", as in traces that Chakra converts from PyTorch"));
    if (node_.peer == trace_.rank) fail("its peer is its own rank; check the file's name");
    const int64_t own =
        number(is_send ? "comm_src" : "comm_dst", 0, INT64_MAX).value_or(trace_.rank);
    if (own != trace_.rank)
      fail(fmt::format("it is rank {}'s, and the file is rank {}'s; check the file's name", own,
                       trace_.rank));
    node_.tag = static_cast<uint32_t>(number("comm_tag", INT32_MIN, UINT32_MAX).value_or(0));
    node_.size = Bytes(is_send ? required("comm_size", kLargestSize.count())
                               : number("comm_size", 0, kLargestSize.count()).value_or(0));
  }

  // PyTorch's control dependency is a node's caller, which may end after it or not be in the file.
  // Chakra's converter has put the order of the calls into the data dependencies.
  void resolve_dependencies() {
    trace_.dependencies.reserve(ids_.size());
    for (size_t i = 0; i < trace_.nodes.size(); ++i) {
      TraceNode& node = trace_.nodes[i];
      if (is_from_pytorch_ &&
          std::exchange(node.dependency_count, data_counts_[i]) != data_counts_[i])
        reading_.has_call_trees = true;
      const auto ids = std::span(ids_).subspan(node.first_dependency, node.dependency_count);
      node.first_dependency = static_cast<uint32_t>(trace_.dependencies.size());
      for (const uint64_t id : ids) {
        const auto found = places_.find(id);
        if (found == places_.end()) {
          trace_.fail(node, reading_.texts,
                      fmt::format("it depends on node {}, which is not in the file; check that the "
                                  "file is whole",
                                  id));
        }
        trace_.dependencies.push_back(found->second);
      }
    }
  }

  MessageFile file_;
  Reading& reading_;
  Trace trace_;
  wire::Node message_;
  TraceNode node_;
  std::unordered_map<uint64_t, uint32_t> places_;  // by id
  std::vector<uint64_t> ids_;                      // each node's data and then control dependencies
  std::vector<uint32_t> data_counts_;
  bool is_from_pytorch_ = false;
};

}  // namespace

Trace read_trace(const std::filesystem::path& path, uint32_t rank, Reading& reading) {
  return TraceReader(path, rank, reading).read();
}

}  // namespace weir::formats::chakra
