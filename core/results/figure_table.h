// Every figure of a run, in the order of result.json. That file and the reference in
// docs/reference/results.md are written from this table, and figure_name.h holds other code to its
// names.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "weir/core/results/figure.h"

namespace weir {
namespace figure_parts {

using enum FigureUnit;
using Of = const FigureSource&;
using Value = FigureValue;

inline constexpr auto
    kRows =
        std::
            to_array<FigureRow>(
                {
                    {"duration_us", microseconds,
                     "The time from 0 to the end of the last workload, or to `stop`",
                     [](Of of) -> Value { return of.run.duration; }},
                    {"share_skipped", ratio,
                     "Only in a fast run: the share of the bytes crossing the fabric that did not "
                     "travel as packets",
                     [](Of of) -> Value {
                       return if_it_applies(of.scenario.is_fast,
                                            if_known(of.run.share_skipped.has_value(),
                                                     of.run.share_skipped.value_or(0)));
                     }},

                    {"flows.started", count,
                     "Flows that began. In a collective, a flow is what one connection carries in "
                     "one iteration",
                     [](Of of) -> Value { return of.run.flows.started; }},
                    {"flows.completed", count, "Flows whose sender has the last ACK",
                     [](Of of) -> Value { return of.run.flows.completed; }},
                    {"flows.payload_bytes", bytes, "The payload of the flows that completed",
                     [](Of of) -> Value { return of.run.flows.payload; }},
                    {"flows.delivered_bytes", bytes,
                     "The payload that has arrived, including that of unfinished flows",
                     [](Of of) -> Value { return of.run.flows.delivered; }},
                    {"flows.fct_us", microseconds,
                     "Flow completion time. Percentiles are nearest-rank",
                     [](Of of) -> Value {
                       return if_flows_ended(
                           of, time_statistic(of, of.run.flows.fct, of.run.flows.completed));
                     },
                     kTimeStatistics},
                    {"flows.slowdown", ratio,
                     "A flow's completion time divided by what it would take alone on its path, "
                     "grouped by flow size. Collectives' flows are left out, and `flows` counts "
                     "the rest",
                     [](Of of) -> Value {
                       return if_flows_ended(of, slowdown_statistic(of, of.run.flows));
                     },
                     kSlowdownStatistics, kSlowdownBands},

                    {"workloads[].name", text,
                     "The workload's name, by which a dotted path picks it",
                     [](Of of) -> Value { return of.spec().name; }},
                    {"workloads[].size_bytes", bytes,
                     "The size as nccl-tests counts it. For a list of flows or for real programs, "
                     "the sum of their flows",
                     [](Of of) -> Value { return of.workload().size; }},
                    {"workloads[].algorithm", text,
                     "A collective's algorithm: the one given, or NCCL's choice",
                     [](Of of) -> Value {
                       return if_it_applies(of.traits().channels > 0, of.traits().algorithm);
                     }},
                    {"workloads[].protocol", text,
                     "A collective's protocol: `LL`, `LL128` or `Simple`. A bare algorithm has "
                     "none",
                     [](Of of) -> Value {
                       return if_it_applies(!of.traits().protocol.empty(), of.traits().protocol);
                     }},
                    {"workloads[].channels", count,
                     "The channels that a collective used. For a `direct` one, the channels for "
                     "each peer",
                     [](Of of) -> Value {
                       return if_it_applies(of.traits().channels > 0,
                                            uint64_t{of.traits().channels});
                     }},
                    {"workloads[].completion_us", microseconds,
                     "The time from the workload's start to its end, or null if it did not end. "
                     "Real programs are timed from their first message to their last. If the run "
                     "failed, such a workload's other times and rates are null too, as are those "
                     "of `flows`",
                     [](Of of) -> Value {
                       return of.workload().completion ? FigureValue(*of.workload().completion)
                                                       : nullptr;
                     }},
                    {"workloads[].iteration_us", microseconds,
                     "The mean time of the iterations that ended",
                     [](Of of) -> Value {
                       return time_of_iterations(
                           of,
                           of.workload().iterating / std::max(1U, of.workload().iterations_done));
                     }},
                    {"workloads[].settled_iteration_us", microseconds,
                     "The mean time of the last tenth of the iterations, and of at least three. It "
                     "leaves out the time that a controller or DCQCN took to settle",
                     [](Of of) -> Value {
                       return time_of_iterations(of, of.workload().settled_iteration);
                     }},
                    {"workloads[].compute_us", microseconds,
                     "The compute time of the rank that computed longest in each iteration, summed "
                     "over the iterations",
                     [](Of of) -> Value { return time_of_iterations(of, of.workload().compute); }},
                    {"workloads[].exposed_communication_us", microseconds,
                     "The total time of the iterations that ended, less `compute_us`",
                     [](Of of) -> Value {
                       return time_of_iterations(of,
                                                 of.workload().iterating - of.workload().compute);
                     }},
                    {"workloads[].per_iteration.compute_us", microseconds,
                     "A rank's compute time in one iteration of a training job or a program, as "
                     "the mean over ranks and iterations. With `exposed_us` and `bubble_us` it "
                     "adds up to `iteration_us`",
                     [](Of of) -> Value {
                       return part_of_an_iteration(of, [](const RankTime& mean, size_t /*member*/) {
                         return mean.compute;
                       });
                     }},
                    {"workloads[].per_iteration.exposed_us", microseconds,
                     "A rank's mean wait in one iteration for communication that no compute hides, "
                     "by kind of parallelism",
                     [](Of of) -> Value {
                       return part_of_an_iteration(of, [](const RankTime& mean, size_t kind) {
                         return mean.exposed[kind];
                       });
                     },
                     kParallelismNames},
                    {"workloads[].per_iteration.bubble_us", microseconds,
                     "A rank's mean wait in one iteration for a pipeline stage that has not begun "
                     "to send, or for the pipeline to drain",
                     [](Of of) -> Value {
                       return part_of_an_iteration(
                           of, [](const RankTime& mean, size_t /*member*/) { return mean.bubble; });
                     }},
                    {"workloads[].per_iteration.uncongested_us", microseconds,
                     "The time of an iteration if the job runs alone, with no queueing in switches "
                     "and no failed links",
                     [](Of of) -> Value {
                       return time_in_an_iteration(of, of.workload().uncongested_iteration);
                     }},
                    {"workloads[].per_iteration.congestion_us", microseconds,
                     "`iteration_us` less `uncongested_us`, and never below 0. This time is "
                     "already counted in `exposed_us` and `bubble_us`",
                     [](Of of) -> Value {
                       return time_in_an_iteration(of, time_lost_to_congestion(of.workload()));
                     }},
                    {"workloads[].algbw_GBps", gigabytes_per_s,
                     "Algorithm bandwidth: size times iterations, divided by the completion time",
                     [](Of of) -> Value {
                       return rate_of_workload(of, of.workload().algbw_bytes_per_s, 1e9);
                     }},
                    {"workloads[].busbw_GBps", gigabytes_per_s,
                     "Bus bandwidth, as nccl-tests defines it. For a list of flows, the throughput "
                     "of the busiest host",
                     [](Of of) -> Value {
                       return rate_of_workload(of, of.workload().busbw_bytes_per_s, 1e9);
                     }},
                    {"workloads[].efficiency", ratio,
                     "Bus bandwidth divided by the rate of the NICs that carry it, at the rank "
                     "that needs its NICs longest. A ring on eight rails is compared with eight "
                     "NICs, and a lone flow with one. It is at most 1, and null for traffic that "
                     "stays in a server",
                     [](Of of) -> Value {
                       return rate_of_workload(of, of.workload().efficiency, 1);
                     }},
                    {"workloads[].fct_us", microseconds,
                     "As `flows.fct_us`, of the workload's own flows",
                     [](Of of) -> Value {
                       return if_workload_ended(of,
                                                time_statistic(of, of.workload().summary.fct,
                                                               of.workload().summary.completed));
                     },
                     kTimeStatistics},
                    {"workloads[].iterations_done", count, "Iterations that ended",
                     [](Of of) -> Value { return uint64_t{of.workload().iterations_done}; }},
                    {"workloads[].delivered_bytes", bytes,
                     "The workload's payload that has arrived, including that of unfinished flows",
                     [](Of of) -> Value { return of.workload().summary.delivered; }},
                    {"workloads[].collective", text,
                     "The kind of collective, if the workload is one",
                     [](Of of) -> Value {
                       return if_it_applies(!of.traits().collective.empty(),
                                            of.traits().collective);
                     }},
                    {"workloads[].sweep", text,
                     "If this is one size of a sweep, the name of the scenario's workload that "
                     "lists the sizes",
                     [](Of of) -> Value {
                       return if_it_applies(!of.spec().sweep.empty(), of.spec().sweep);
                     }},
                    {"workloads[].slowdown", ratio,
                     "As `flows.slowdown`, in a workload whose flows do not wait for each other",
                     [](Of of) -> Value {
                       return if_it_applies(
                           of.traits().independent_flows,
                           if_workload_ended(of, slowdown_statistic(of, of.workload().summary)));
                     },
                     kSlowdownStatistics, kSlowdownBands},
                    {"workloads[].requests.completed", count,
                     "Requests of an `inference` workload that had their reply",
                     [](Of of) -> Value {
                       return if_it_applies(of.traits().has_requests,
                                            of.workload().requests.completed);
                     }},
                    {"workloads[].requests.latency_us", microseconds,
                     "The time from a request's arrival to the arrival of its reply",
                     [](Of of) -> Value {
                       const RequestSummary& requests = of.workload().requests;
                       return if_it_applies(
                           of.traits().has_requests,
                           if_workload_ended(
                               of, time_statistic(of, requests.latency, requests.completed)));
                     },
                     kTimeStatistics},
                    {"workloads[].requests.within_target", ratio,
                     "The share of completed requests that met the latency `target`, if there is "
                     "one",
                     [](Of of) -> Value {
                       const RequestSummary& requests = of.workload().requests;
                       return if_it_applies(
                           of.traits().has_requests && of.traits().latency_target,
                           if_workload_ended(
                               of, if_known(requests.completed > 0, requests.share_within_target)));
                     }},

                    {"fabric.drops", count, "Dropped packets of any kind except pause frames",
                     [](Of of) -> Value { return of.run.fabric.drops; }},
                    {"fabric.ecn_marks", count, "Packets marked with ECN. Each packet counts once",
                     [](Of of) -> Value { return of.run.fabric.ecn_marks; }},
                    {"fabric.pause_frames", count,
                     "Pause frames and their refreshes, counted for each priority. Resumes do not "
                     "count",
                     [](Of of) -> Value { return of.run.fabric.pause_frames; }},
                    {"fabric.pause_share", ratio,
                     "The largest share of the run for which any port was paused, or out of "
                     "credits, on one priority",
                     [](Of of) -> Value { return of.run.fabric.pause_share; }},
                    {"fabric.paused_ports", count,
                     "How far pauses spread: the ports and NICs that were ever paused",
                     [](Of of) -> Value { return of.run.paused_ports; }},
                    {"fabric.queue_peak_bytes", bytes,
                     "The deepest egress queue, with a frame that has just arrived",
                     [](Of of) -> Value { return of.run.fabric.queue_peak; }},
                    {"fabric.queue_delay_p99_us", microseconds,
                     "The p99 wait of data packets at the worst egress queue, to within 3%",
                     [](Of of) -> Value { return queue_delay_p99(of.run.fabric); }},
                    {"fabric.cnps", count, "Congestion notification packets that NICs sent",
                     [](Of of) -> Value { return of.run.cnps; }},
                    {"fabric.trims", count,
                     "Packets of Ultra Ethernet that a full queue cut to their header. They are "
                     "not drops",
                     [](Of of) -> Value { return of.run.trims; }},
                    {"fabric.data_packet_hops", count, "Links crossed by data packets",
                     [](Of of) -> Value { return of.run.data_packet_hops; }},
                    {"fabric.utilisation.mean", ratio,
                     "The share of the run for which a port was sending, as the mean over all "
                     "ports",
                     [](Of of) -> Value { return of.run.mean_utilisation; }},
                    {"fabric.utilisation.max", ratio,
                     "The share of the run for which the busiest port was sending",
                     [](Of of) -> Value { return of.run.max_utilisation; }},
                    {"fabric.retransmissions", count, "Packets that were sent again",
                     [](Of of) -> Value { return of.run.transport.retransmissions; }},
                    {"fabric.timeouts", count, "Times that a retransmission timer expired",
                     [](Of of) -> Value { return of.run.transport.timeouts; }},
                    {"fabric.queue_pair_errors", count, "Queue pairs that ran out of retries",
                     [](Of of) -> Value { return of.run.queue_pair_errors; }},
                    {"fabric.watchdog_storms", count, "Pause storms that the watchdog detected",
                     [](Of of) -> Value { return uint64_t{of.run.storms.size()}; }},
                    {"fabric.drops_by_reason", count, "The drops for each reason",
                     [](Of of) -> Value { return of.run.drops_by_reason[of.member]; },
                     kDropReasonNames},

                    {"classes[].name", text, "The class's name, by which a dotted path picks it",
                     [](Of of) -> Value { return of.scenario.policy.classes[of.item].name; }},
                    {"classes[].drops", count, "As `fabric.drops`, of this class",
                     [](Of of) -> Value { return of.traffic_class().congestion.drops; }},
                    {"classes[].ecn_marks", count, "As `fabric.ecn_marks`, of this class",
                     [](Of of) -> Value { return of.traffic_class().congestion.ecn_marks; }},
                    {"classes[].pause_frames", count, "As `fabric.pause_frames`, of this class",
                     [](Of of) -> Value { return of.traffic_class().congestion.pause_frames; }},
                    {"classes[].pause_share", ratio, "As `fabric.pause_share`, of this class",
                     [](Of of) -> Value { return of.traffic_class().congestion.pause_share; }},
                    {"classes[].queue_peak_bytes", bytes,
                     "As `fabric.queue_peak_bytes`, of this class",
                     [](Of of) -> Value { return of.traffic_class().congestion.queue_peak; }},
                    {"classes[].queue_delay_p99_us", microseconds,
                     "As `fabric.queue_delay_p99_us`, of this class",
                     [](Of of) -> Value { return queue_delay_p99(of.traffic_class().congestion); }},
                    {"classes[].latency_us", microseconds,
                     "The time that a data packet takes from leaving one NIC to reaching the "
                     "other's transport",
                     latency_statistic, kLatencyStatistics},
                    {"classes[].jitter_us", microseconds, "The p99 of `latency_us` less its p50",
                     [](Of of) -> Value {
                       const ClassResult& own = of.traffic_class();
                       return if_known(own.arrivals > 0, own.latency_p99 - own.latency_p50);
                     }},
                    {"classes[].objective_met", flag,
                     "Whether the queue delay and the pause share were within the class's "
                     "objective, if it has one",
                     objective_met},

                    {"controller.changes", count,
                     "Threshold changes that took effect, one for each port and class",
                     [](Of of) -> Value { return of.run.control.threshold_changes; }},
                    {"controller.moves", count, "Flows that were moved to another path",
                     [](Of of) -> Value { return of.run.control.moves; }},
                    {"controller.paces", count, "Flows that were limited, released or resumed",
                     [](Of of) -> Value { return of.run.control.paces; }},
                    {"controller.nic_changes", count, "Times that a host's DCQCN was retuned",
                     [](Of of) -> Value { return of.run.control.nic_changes; }},
                    {"controller.shadow", count, "Changes of any sort that were only logged",
                     [](Of of) -> Value { return changes_that_were(of, Outcome::shadow); }},
                    {"controller.refused", count, "Changes that a guard refused",
                     [](Of of) -> Value { return changes_that_were(of, Outcome::refused); }},
                    {"controller.lost", count, "Changes that were lost on their way",
                     [](Of of) -> Value { return changes_that_were(of, Outcome::lost); }},
                    {"controller.alarms", count, "Alarms that were raised",
                     [](Of of) -> Value { return of.run.control.alerts_raised; }},
                    {"controller.rounds", count, "The controller's intervals that passed",
                     [](Of of) -> Value { return of.run.control.rounds; }},

                    {"slowest_ranks[].name", text,
                     "The rank's name. Each job lists up to five ranks that compute over 1% longer "
                     "than its mean, slowest first. The other ranks wait for these",
                     [](Of of) -> Value {
                       return of.scenario.topology.rank_name(of.slow_rank().rank);
                     }},
                    {"slowest_ranks[].workload", text, "The job that the rank belongs to",
                     [](Of of) -> Value {
                       return of.scenario.workloads[of.slow_rank().workload].name;
                     }},
                    {"slowest_ranks[].compute_us", microseconds,
                     "The rank's compute time in one iteration",
                     [](Of of) -> Value { return of.slow_rank().compute; }},
                    {"slowest_ranks[].over_mean", ratio,
                     "The rank's compute time divided by the mean of its job's ranks",
                     [](Of of) -> Value { return of.slow_rank().over_mean; }},

                    {"slowest_links[].name", text,
                     "The port's name. Up to five ports are listed, ranked by p99 queue delay "
                     "times the share of the run spent sending or paused. A port qualifies if that "
                     "delay exceeds the time to send 40 KB, if it was paused for 0.1% of the run, "
                     "or if it dropped a packet",
                     [](Of of) -> Value {
                       return of.scenario.topology.port_name(of.slow_link().port);
                     }},
                    {"slowest_links[].queue_delay_p99_us", microseconds,
                     "As `fabric.queue_delay_p99_us`, of this port",
                     [](Of of) -> Value { return queue_delay_p99(of.slow_link().congestion); }},
                    {"slowest_links[].utilisation", ratio,
                     "The share of the run for which the port was sending",
                     [](Of of) -> Value { return of.slow_link().utilisation; }},
                    {"slowest_links[].pause_share", ratio, "As `fabric.pause_share`, of this port",
                     [](Of of) -> Value { return of.slow_link().congestion.pause_share; }},
                    {"slowest_links[].drops", count, "As `fabric.drops`, of this port",
                     [](Of of) -> Value { return of.slow_link().congestion.drops; }},
                });

}  // namespace figure_parts

inline constexpr const auto& kFigureTable = figure_parts::kRows;

}  // namespace weir
