#include "weir/formats/sonic/buffer_writer.h"

#include <algorithm>

#include "weir/core/config/policy.h"
#include "weir/formats/convert/cable.h"
#include "weir/formats/scenario/sections.h"
#include "weir/formats/switch/dialect.h"
#include "weir/formats/switch/of_policy.h"

namespace weir::formats::sonic {
namespace {

std::string in_bytes(Bytes size) { return std::to_string(size.count()); }

Bytes size_in(const Json& row, const char* field) {
  return std::clamp(Bytes(integer_in(row, field).value_or(0)), 0_B, kLargestBuffer);
}

class BufferWriter {
 public:
  BufferWriter(const Document& document, ClassId id, const PortChange& change, Editor& editor,
               Flags& flags, Draft& notes)
      : document_(document),
        id_(id),
        priority_(document.scenario.policy.classes[id].priority),
        change_(change),
        own_(change.port.queues[priority_]),
        wanted_(change.wanted.queues[priority_]),
        is_new_(wanted_.lossless != change.typical.queues[priority_].lossless),
        pfc_(wanted_.buffer.value.value_or(PfcSettings())),
        present_(is_new_ ? std::nullopt : change.typical.queues[priority_].buffer.value),
        editor_(editor),
        flags_(flags),
        notes_(notes) {}

  void write() {
    if (!is_new_ && own_.lossless != wanted_.lossless) return;
    if (!present_ && pfc_ == PfcSettings() && !(is_new_ && wanted_.lossless.value))
      return notes_.omitted(
          "the default pfc.alpha of a class that has no buffer profile here: the switch keeps its "
          "own");
    if (!wanted_.lossless.value) return write_lossy();
    write_lossless();
    if (is_new_) lift_egress_limit();
  }

 private:
  std::string what(std::string_view key) const {
    return setting_of(document_.scenario.policy, priority_, key);
  }
  Cell queue() const { return {change_.port.name, own_.queue}; }
  Cell group() const { return {change_.port.name, is_new_ ? priority_ : own_.group}; }

  Json threshold_fields() {
    if (pfc_.threshold) return {{"static_th", in_bytes(*pfc_.threshold)}, {"dynamic_th", nullptr}};
    return {{"dynamic_th",
             std::to_string(exponent_of_alpha(pfc_.alpha, -8, 7, what("pfc.alpha"), notes_))},
            {"static_th", nullptr}};
  }

  Json changed_threshold_fields() {
    const bool is_kept = present_ && pfc_.threshold == present_->threshold &&
                         (pfc_.threshold || pfc_.alpha == present_->alpha);
    return is_kept ? Json::object() : threshold_fields();
  }

  std::string pool_named(const std::string& name, const char* type) {
    if (editor_.row("BUFFER_POOL", name).empty()) {
      editor_.set_row("BUFFER_POOL", name, {{"type", type}, {"mode", "dynamic"}});
      notes_.assumed(fmt::format("the switch has a dynamic {}, whose size stays as it is", name));
    }
    return editor_.reference_to("BUFFER_POOL", name);
  }

  void write_lossy() {
    RowRequest request{changed_threshold_fields(),
                       fmt::format("weir_lossy_{}{}", priority_, change_.suffix)};
    if (request.fields.empty()) return;
    if (!own_.buffer.value || is_new_) {
      request.fields["pool"] = pool_named("egress_lossy_pool", "egress");
      request.initial = {{"size", "0"}};
    }
    editor_.request({"BUFFER_QUEUE", "profile", "BUFFER_PROFILE"}, queue(), request);
  }

  // Nothing if the policy leaves it as it is.
  std::optional<Bytes> changed_headroom() {
    if (!pfc_.headroom || (present_ && pfc_.headroom == present_->headroom)) return std::nullopt;
    const std::optional<Bytes> own = own_.buffer.value ? own_.buffer.value->headroom : std::nullopt;
    if (!present_ || !present_->headroom || !own || *own <= *present_->headroom)
      return pfc_.headroom;
    notes_.assumed(
        "ports with more headroom than the typical one have longer cables, and keep that much "
        "more");
    return *pfc_.headroom + *own - *present_->headroom;
  }

  // It depends on the chip's cells and pipeline, and is often several times what the link needs.
  Bytes ask_for_headroom() {
    const PortSettings& port = change_.port;
    const std::string lack = what(fmt::format(
        "the headroom of {}{}{} depends on the chip, and there is no figure for it; add the "
        "platform's table with --from pg_profile_lookup.ini, or set pfc.headroom, or else",
        port.name, port.rate ? " at " + to_string(*port.rate) : "",
        port.round_trip ? fmt::format(" with {} m of cable", metres_of(*port.round_trip / 2))
                        : ""));
    const std::optional<Field> given = flags_.optional("headroom");
    if (!given)
      location_of_class(document_, id_, {"pfc", "headroom"}).fail(lack + " give --headroom SIZE");
    return given->quantity(1_KB, kLargestBuffer);
  }

  // With no shared headroom, a profile's size has to hold its own.
  void set_headroom(Bytes headroom, const Json& profile, Json& fields) {
    const std::string pool = referred_name(text_of(profile.value("pool", Json())));
    const bool is_shared = size_in(editor_.row("BUFFER_POOL", pool), "xoff") > 0_B;
    const Bytes needed = size_in(profile, "xon") + (is_shared ? 0_B : headroom);
    fields["xoff"] = in_bytes(headroom);
    if (!profile.contains("size") || size_in(profile, "size") < needed)
      fields["size"] = in_bytes(needed);
    if (headroom < size_in(profile, "xoff"))
      notes_.warning(what(fmt::format(
          "pfc.headroom of {} is less than the platform's {}, and lossless packets may be dropped",
          to_string(headroom), to_string(size_in(profile, "xoff")))));
  }

  void write_lossless() {
    const std::optional<Bytes> headroom = changed_headroom();
    Json fields = changed_threshold_fields();
    if (pfc_.resume_gap && (!present_ || pfc_.resume_gap != present_->resume_gap))
      fields["xon_offset"] = in_bytes(*pfc_.resume_gap);
    if (fields.empty() && !headroom) return;
    const Json& bound = editor_.row("BUFFER_PROFILE",
                                    referred_name(editor_.field("BUFFER_PG", group(), "profile")));
    const bool is_left_to_switch = bound.value("headroom_type", Json()) == "dynamic";
    if (is_new_ || (is_left_to_switch ? headroom.has_value() : !bound.contains("xoff")))
      return write_new_profile(headroom ? headroom : kept_headroom());
    if (headroom) set_headroom(*headroom, bound, fields);
    editor_.request({"BUFFER_PG", "profile", "BUFFER_PROFILE"}, group(),
                    {fields, lossless_profile_name(priority_, change_.port)});
  }

  // That of the lookup table, for a group that is lossless already and has no profile of its own.
  std::optional<Bytes> kept_headroom() const {
    const std::optional<Bytes> own =
        !is_new_ && own_.buffer.value ? own_.buffer.value->headroom : std::nullopt;
    return own > 0_B ? own : std::nullopt;
  }

  void write_new_profile(std::optional<Bytes> headroom) {
    const PlatformProfile platform = change_.platform_profile();
    Json profile = platform.fields;
    if (profile.empty() && !headroom) headroom = ask_for_headroom();
    if (headroom && !profile.contains("xoff")) profile = {{"xon", in_bytes(kIngressReserve)}};
    if (!profile.contains("pool")) profile["pool"] = pool_named("ingress_lossless_pool", "ingress");
    Json fields = threshold_fields();
    if (pfc_.resume_gap) fields["xon_offset"] = in_bytes(*pfc_.resume_gap);
    if (headroom && *headroom != size_in(profile, "xoff")) set_headroom(*headroom, profile, fields);
    profile.merge_patch(fields);
    if (!headroom)
      notes_.assumed(profile.contains("xoff")
                         ? "`headroom: auto` is the platform's own figure for each speed and cable"
                         : "the switch works out headroom, as it does in the dynamic buffer model");
    if (is_new_) notes_.assumed("the pools, whose sizes stay, have room for a new lossless class");
    if (!platform.name.empty() && profile == platform.fields)
      return editor_.set("BUFFER_PG", group(), "profile",
                         editor_.reference_to("BUFFER_PROFILE", platform.name));
    if (profile.contains("xoff"))
      notes_.assumed(
          "the lossless buffer profiles stay: in the traditional buffer model, buffermgrd points "
          "ports back at its own");
    editor_.request(
        {"BUFFER_PG", "profile", "BUFFER_PROFILE"}, group(),
        {profile, lossless_profile_name(priority_, change_.port), Json::object(), true});
  }

  // A lossy queue's profile drops at the egress, whatever PFC does at the ingress.
  void lift_egress_limit() {
    const std::string bound = editor_.field("BUFFER_QUEUE", queue(), "profile");
    if (bound.empty() || bound.find("lossless") != std::string::npos || own_.lossless.value ||
        (change_.port.buffered_groups & mask_of(priority_)) != 0)
      return;
    for (const QueueSettings& other : change_.port.queues) {
      const std::string profile =
          editor_.field("BUFFER_QUEUE", {change_.port.name, other.queue}, "profile");
      if (other.lossless.value && !profile.empty())
        return editor_.set("BUFFER_QUEUE", queue(), "profile", profile);
    }
    notes_.warning(what(
        "its queue keeps its profile in BUFFER_QUEUE, which drops if it is a lossy one; there is "
        "no lossless queue to copy from"));
  }

  const Document& document_;
  ClassId id_;
  Priority priority_;
  const PortChange& change_;
  const QueueSettings& own_;
  const QueueSettings& wanted_;
  bool is_new_;  // it becomes lossless, or lossy
  PfcSettings pfc_;
  std::optional<PfcSettings> present_;
  Editor& editor_;
  Flags& flags_;
  Draft& notes_;
};

}  // namespace

void write_buffer(const Document& policy, ClassId id, const PortChange& change, Editor& editor,
                  Flags& flags, Draft& notes) {
  BufferWriter(policy, id, change, editor, flags, notes).write();
}

}  // namespace weir::formats::sonic
