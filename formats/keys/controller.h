// The keys of a policy's `controller`.
#pragma once

#include <array>

#include "weir/core/config/policy.h"
#include "weir/formats/keys/limits.h"
#include "weir/formats/keys/row.h"

namespace weir::formats::keys {

struct EcnPreset {
  std::string_view name;
  EcnProfile profile;
};

inline constexpr std::array<EcnPreset, 4> kEcnPresets{{
    {"dcqcn", {{5_KB}, {200_KB}, 0.01}},
    {"hpcc", {{.of_link = 32_us}, {.of_link = 128_us}, 0.2}},
    {"cumulus", {{150_KB}, {1500_KB}, 1}},
    {"simai", {{800_KB}, {3200_KB}, 0.2}},
}};

// clang-format off
struct Bounds : Section {
  Bounds() : Section("objective", "The bounds that the controller keeps, over the whole run") {}

  Key<Time> queue_delay_p99{this, "queue_delay_p99", {1_ns, 10_s},
      by_default(Objective{}.queue_delay_p99), "The limit on the p99 wait at the worst queue"};
  Key<double> pause_share{this, "pause_share", {0, 1}, by_default(Objective{}.pause_share),
      "The limit on the share of time for which any one port is paused"};
};

struct TenantShare : Section {
  TenantShare()
      : Section("tenant", "Hosts that are owed a share of any link that they contend for") {}

  Key<std::string> name{this, "name", {}, required("research"), "A unique name for the tenant"};
  Row hosts{this, "hosts", host_list(), required("h0-h3"),
      "The tenant's hosts. A host belongs to one tenant at most"};
  Key<double> link_share{this, "share", {0.01, 1}, required("50%"),
      "The tenant's share of a congested link"};
};

struct Guards : Section {
  Guards() : Section("guards", "The settings of the controller's [guards](controller.md#guards)") {}

  Key<double> max_step{this, "max_step", {1.1, 1e6}, implied(GuardSettings{}.max_step),
      "The largest factor by which a threshold moves at once"};
  Key<bool> rollback{this, "rollback", {}, implied(GuardSettings{}.rollback),
      "Whether a change that did harm is undone"};
  Key<Time> stale_after{this, "stale_after", {1_us, kLongestTime}, derived("3 intervals"),
      "The controller does not act on a sample this old. It must be at least `interval`"};
  Key<Time> storm_after{this, "storm_after", {1_us, kLongestTime}, derived("5 intervals"),
      "How long a storm, deadlock or slow receiver must last to raise an alarm. It must be at "
      "least `interval`"};
};

struct Controller : Section {
  enum class Mode : uint8_t { live, shadow, canary };

  Controller() : Section("controller", "[The controller](controller.md)") {}

  Key<ControllerKind> kind{this, "kind",
      {"static", "adaptive", "stepper", "free-buffer", "external"}, by_default("static"),
      "The tuner of thresholds: none, [Weir's](controller.md), a "
      "[baseline](model-telemetry.md#baselines) or [your own](tuners.md)"};
  Key<TelemetrySource> telemetry{this, "telemetry", {"model", "switch"}, implied("model"),
      "What the controller sees. `switch` is only [what SONiC, sFlow and NICs "
      "report](controller.md#what-it-sees). `model` adds [histograms and each flow's "
      "state](model-telemetry.md), at any interval"};
  Row preset{this, "preset", one_of(names_in(kEcnPresets)), no_default(),
      "[Published thresholds](model-telemetry.md#baselines) for every class, in place of its own `ecn` "
      "values"};
  Row command{this, "command",
      either({text_of("a program"), list_of({.form = Type::Form::scalar, .phrase = "words"}, 1)}),
      no_default("[python3, tuner.py]"),
      "Required by `external`: the tuner and its arguments. No shell reads it"};
  Row folder{this, "folder", text_of("a path"), derived("That of the file which names it"),
      "The folder in which an external tuner runs"};
  Key<Time> reply_within{this, "reply_within", {1_ms, 60_s},
      by_default(ExternalTunerSettings{}.reply_within),
      "How long an external tuner may take to reply, by the wall clock. Virtual time waits "
      "meanwhile"};
  Key<Time> interval{this, "interval", {1_us, 10_s}, by_default(ControllerSettings{}.interval),
      "The time between samples. Under `telemetry: switch` it is 100 ms or more"};
  AutoKey<Time> delay{this, "delay", {Time(), 10_s}, by_default("auto"),
      "The time from a sample to the change that it causes; at most 1,000 intervals. `auto` is "
      "one interval"};
  Row objective{this, "objective", mapping<Bounds>(), no_default(),
      "The bounds on delay and pauses, for every class that has none of its own"};
  Key<bool> placement{this, "placement", {}, by_default("off"),
      "Whether the controller [moves long flows between paths](controller.md#the-levers), under "
      "any `kind`"};
  Key<bool> pacing{this, "pacing", {}, by_default("off"),
      "Whether the controller [limits rates on the hosts](model-telemetry.md#host-pacing), under "
      "any `kind`"};
  Key<bool> nic_tuning{this, "nic_tuning", {}, implied("off"),
      "Whether the controller [tries other DCQCN parameters](controller.md#the-levers) on the "
      "hosts' NICs, under any `kind`"};
  Row tenants{this, "tenants", list_of(mapping<TenantShare>()), no_default(),
      "Groups of hosts, each with the share of a link that `pacing` gives it"};
  Row guards{this, "guards", mapping<Guards>(), no_default(),
      "The safety checks that every change by the controller must pass"};
  Key<Mode> mode{this, "mode", {"live", "shadow", "canary"}, by_default("live"),
      "`shadow` logs what the controller would do and writes nothing. `canary` writes only to "
      "`switches`"};
  Row switches{this, "switches", either({text_of("a switch"), list_of(name_of_one("switches"), 1)}),
      no_default("[leaf0]"),
      "The switches that `mode: canary` may change; required in that mode. A flow is paced only "
      "if its leaf is listed, and moved only if every switch on the new path is"};
};
// clang-format on

}  // namespace weir::formats::keys
