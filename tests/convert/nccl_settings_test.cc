#include "convert/convert_test.h"
#include "convert/nccl_log.h"
#include "weir/formats/import/import.h"

namespace weir::test {
namespace {

class NcclSettings : public ::testing::Test {
 protected:
  // The notes, and then the scenario. "A=B" among the messages is as NCCL reports a variable.
  static std::string import_of(NcclLog log, std::map<std::string, std::string> options = {}) {
    for (std::string& message : log.messages)
      boost::replace_first(message, "=", " set by environment to ");
    options["rate"] = "400G";
    const std::array files{formats::SourceFile{"run.log", log.text()}};
    const formats::Draft draft =
        formats::import_files("nccl-tests", files, formats::Flags(options));
    EXPECT_NO_THROW(scenario_of(draft.text)) << draft.text;
    std::string notes;
    for (const formats::Note& note : draft.notes)
      notes += fmt::format("{}  {}\n", note.kind, note.text);
    return notes + draft.text;
  }

  // The workload's keys between its ranks and its sizes, with commas between them.
  static std::string keys_of(const NcclLog& log) {
    const std::string text = import_of(log);
    const size_t start = text.find('\n', text.find("ranks_per_host"));
    std::string keys = text.substr(start, text.find("\n    size:") - start);
    return boost::replace_all_copy(boost::replace_first_copy(keys, "\n    ", ""), "\n    ", ", ");
  }

  static std::string calibration_of(const NcclLog& log) {
    const std::string text = import_of(log);
    const size_t line = text.find("\ncalibration: ");
    if (line == std::string::npos) return "";
    const size_t start = text.find(' ', line) + 1;
    return text.substr(start, text.find('\n', start) - start);
  }

  const std::string channels =
      "12 coll channels, 0 collnet channels, 0 nvls channels, 16 p2p channels, 4 p2p channels per "
      "peer";
  const std::string no_nvls = "NVLS multicast support is not available on dev 0";
};

TEST_F(NcclSettings, TheAlgorithmsAreThoseThatTheVariablesLeaveToNccl) {
  EXPECT_EQ(keys_of({}), "");
  EXPECT_EQ(keys_of({.messages = {"NCCL_ALGO=TREE"}}), "algorithm: tree");
  EXPECT_EQ(keys_of({.messages = {"NCCL_ALGO=^Tree"}}), "algorithm: [ring, nvls]");
  EXPECT_EQ(keys_of({.messages = {"NCCL_ALGO=^Tree", no_nvls}}), "algorithm: ring");
  EXPECT_EQ(keys_of({.gpus = 2, .messages = {"NCCL_ALGO=^Tree"}}), "algorithm: ring");
  EXPECT_EQ(keys_of({.messages = {"NCCL_ALGO=NVLSTree"}}), "algorithm: nvls");
  EXPECT_EQ(keys_of({.hosts = 1, .messages = {"NCCL_ALGO=NVLS"}}), "algorithm: nvls");
  EXPECT_EQ(keys_of({.messages = {"NCCL_NVLS_ENABLE=0."}}), "algorithm: [ring, tree]");
  EXPECT_EQ(keys_of({.gpu = "A100-SXM4-40GB", .messages = {"NCCL_NVLS_ENABLE=0."}}), "");
  EXPECT_EQ(keys_of({.messages = {"NCCL_ALGO=ring;allreduce:tree"}}), "algorithm: tree");
  EXPECT_EQ(keys_of({.program = "reduce_scatter", .messages = {"NCCL_ALGO=ring;allreduce:tree"}}),
            "algorithm: ring");
  EXPECT_THAT(import_of({.messages = {"NCCL_ALGO=CollnetDirect"}}),
              AllOf(HasSubstr("runs as a ring, since"), HasSubstr("algorithm: ring\n")));
}

TEST_F(NcclSettings, OnlyCollectivesThatNcclTunesHaveProtocols) {
  EXPECT_EQ(keys_of({.messages = {"NCCL_PROTO=LL128"}}), "protocol: ll128");
  EXPECT_EQ(keys_of({.messages = {"NCCL_PROTO=LL", "NCCL_BUFFSIZE=65536.", "NCCL_ALGO=^Ring"}}),
            "protocol: ll, algorithm: tree");
  EXPECT_EQ(keys_of({.program = "broadcast", .messages = {"NCCL_PROTO=^LL128"}}),
            "protocol: [ll, simple]");
  EXPECT_THAT(import_of({.program = "alltoall", .messages = {"NCCL_PROTO=Simple"}}),
              AllOf(HasSubstr("'NCCL_PROTO', which"), Not(HasSubstr("protocol:"))));
}

TEST_F(NcclSettings, TheChannelsThatNcclMadeComeBeforeThoseAskedFor) {
  EXPECT_EQ(keys_of({.messages = {"NCCL_MIN_NCHANNELS=6.", "NCCL_MAX_NCHANNELS=6."}}),
            "channels: 6");
  EXPECT_THAT(import_of({.messages = {"NCCL_MIN_NCHANNELS=6."}}), HasSubstr("leave NCCL a choice"));
  EXPECT_EQ(keys_of({.messages = {"NCCL_MIN_NCHANNELS=6.", channels}}), "channels: 12");
  EXPECT_THAT(import_of({.messages = {channels}}, {{"gpus", "2"}}), Not(HasSubstr("channels:")));
  EXPECT_EQ(keys_of({.program = "alltoall", .messages = {channels}}), "channels: 4");
  EXPECT_EQ(keys_of({.program = "alltoall", .hosts = 1, .messages = {channels}}), "");
  EXPECT_EQ(keys_of({.program = "sendrecv", .messages = {"NCCL_NCHANNELS_PER_NET_PEER=3."}}),
            "channels: 4");
}

TEST_F(NcclSettings, ConnectionsKeepTheirQueuePairsTimeoutRetriesAndPxn) {
  EXPECT_EQ(keys_of({.messages = {"NCCL_IB_QPS_PER_CONNECTION=2.", "NCCL_IB_TIMEOUT=14.",
                                  "NCCL_PXN_DISABLE=1."}}),
            "queue_pairs: 2, ib_timeout: 14, pxn: off");
  EXPECT_EQ(keys_of({.gpus = 1, .messages = {"NCCL_PXN_DISABLE=1."}}), "");
  EXPECT_EQ(keys_of({.messages = {"NCCL_P2P_PXN_LEVEL=0."}}), "");
  EXPECT_EQ(keys_of({.program = "alltoall", .messages = {"NCCL_P2P_PXN_LEVEL=0."}}), "pxn: off");
  EXPECT_THAT(import_of({.messages = {"NCCL_IB_RETRY_CNT=3.", "NCCL_IB_TC=96."}}),
              AllOf(HasSubstr("transport: {retries: 3}"), HasSubstr("  'NCCL_IB_TC', which")));
  EXPECT_THAT(import_of({.messages = {"NCCL_IB_TIMEOUT=$WAIT"}}),
              HasSubstr("run.log:12: NCCL_IB_TIMEOUT of '$WAIT', since Weir takes 1 to 31"));
}

TEST_F(NcclSettings, EverySizeIsRunHoweverManyMessagesLlCutsItInto) {
  NcclLog log{.hosts = 32, .first = 64_MiB, .last = 16384_MiB};
  log.messages = {"NCCL_PROTO=LL"};
  EXPECT_THAT(import_of(log), HasSubstr("size: [64MiB, 1GiB, 16GiB]"));
}

TEST_F(NcclSettings, TheCalibrationIsTheNearestToTheLogsHardware) {
  const std::string connection = "Channel 00/0 : 3[3] -> 4[0] [send] via NET/IB/0";
  EXPECT_THAT(import_of({.gpu = "NVIDIA H200"}),
              HasSubstr("`calibration: h100`, for 'NVIDIA H200'; `weir calibrate`"));
  EXPECT_EQ(calibration_of({.messages = {no_nvls}}), "h100-no-nvswitch");
  EXPECT_EQ(calibration_of({.gpus = 1, .messages = {no_nvls}}), "h100");
  EXPECT_EQ(calibration_of({.gpu = "NVIDIA GH200 120GB"}), "h100-no-nvswitch");
  EXPECT_EQ(calibration_of({.messages = {connection}}), "h100-no-gpudirect");
  EXPECT_EQ(calibration_of({.messages = {connection + "/GDRDMA", connection}}), "h100");
  EXPECT_EQ(calibration_of({.messages = {connection, no_nvls}}),
            "{preset: h100-no-gpudirect, nvls: false}");
  EXPECT_EQ(calibration_of({.gpu = "NVIDIA A800-SXM4-80GB"}), "a100");
  EXPECT_EQ(calibration_of({.gpu = "Tesla V100-SXM2-16GB"}), "{gpu: v100}");
  EXPECT_THAT(import_of({.gpu = "NVIDIA GB200"}),
              AllOf(HasSubstr("\ncalibration: {gpu: b200}\n"), HasSubstr("no measurement backs")));
  EXPECT_THAT(import_of({.gpu = "NVIDIA RTX A1000"}),
              AllOf(Not(HasSubstr("calibration:")), HasSubstr("none for 'NVIDIA RTX A1000'")));
}

}  // namespace
}  // namespace weir::test
