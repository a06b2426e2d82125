#include "weir/agent/daemon/nic/attachment.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "weir/agent/bpf_objects.h"
#include "weir/agent/net/filters.h"
#include "weir/agent/net/qdiscs.h"
#include "weir/agent/net/tcx.h"

namespace weir::agent {
namespace {

// Without egress, ingress would send out marked packets in place of CNPs.
constexpr std::array kAttachOrder{WEIR_EGRESS, WEIR_INGRESS};
constexpr std::array kDetachOrder{WEIR_INGRESS, WEIR_EGRESS};
// By direction. Their pins have the same names.
constexpr std::array kProgramNames{"weir_ingress", "weir_egress"};

bool has_tcx(const Link& link) { return TcxChain{link.index, WEIR_EGRESS}.is_supported(); }

// Names would do, but the service may not ask for them.
std::vector<uint32_t> own_tcx_programs(const TcxChain& chain, const NicRecord& record) {
  std::vector<uint32_t> own = chain.list();
  std::erase_if(own, [&](uint32_t id) {
    return std::ranges::count(record.programs, id) == 0 &&
           program_name(id) != kProgramNames.at(chain.direction);
  });
  return own;
}

bool runs_first(const TcxChain& chain, int program_fd) {
  const std::vector<uint32_t> ids = chain.list();
  return program_fd >= 0 && !ids.empty() && ids.front() == program_id(program_fd);
}

}  // namespace

Attachment::Attachment(const Pins& pins, NicRecord& record, std::function<void()> save)
    : record_(record), save_(std::move(save)) {
  for (const weir_direction direction : kAttachOrder) {
    const os::Fd& earlier = earlier_.at(direction) = pins.open(kProgramNames.at(direction));
    if (earlier && std::ranges::count(record_.programs, program_id(earlier.get())) == 0)
      record_.programs.push_back(program_id(earlier.get()));
  }
}

bool Attachment::reconcile(const Link& link, const HostPrograms& programs) {
  const bool has_changed =
      has_tcx(link) ? reconcile_tcx(link, programs) : reconcile_filters(link, programs);
  earlier_ = {};
  return has_changed;
}

bool Attachment::reconcile_tcx(const Link& link, const HostPrograms& programs) {
  const auto chain = [&](weir_direction direction) { return TcxChain{link.index, direction}; };
  const auto is_first = [&](weir_direction direction) {
    return runs_first(chain(direction), programs.program_fd(direction));
  };
  const std::vector<uint32_t> ids{program_id(programs.program_fd(WEIR_INGRESS)),
                                  program_id(programs.program_fd(WEIR_EGRESS))};
  if (record_.programs == ids && std::ranges::all_of(kAttachOrder, is_first)) return false;
  if (std::ranges::count(record_.programs, ids[0]) == 0) {
    record_.programs.insert(record_.programs.end(), ids.begin(), ids.end());
    save_();
  }
  // A program cannot be in a chain twice, so one that has been overtaken leaves it first.
  if (!is_first(WEIR_EGRESS) || !is_first(WEIR_INGRESS))
    chain(WEIR_INGRESS).detach(ids[WEIR_INGRESS]);
  if (!is_first(WEIR_EGRESS)) chain(WEIR_EGRESS).detach(ids[WEIR_EGRESS]);
  for (const weir_direction direction : kAttachOrder) {
    const int earlier = earlier_.at(direction).get();
    if (runs_first(chain(direction), earlier)) {
      chain(direction).replace(earlier, programs.program_fd(direction));
    } else if (!is_first(direction)) {
      chain(direction).attach_first(programs.program_fd(direction));
    }
    for (const uint32_t id : own_tcx_programs(chain(direction), record_)) {
      if (id != ids[direction]) chain(direction).detach(id);
    }
    FilterChain{link.index, direction}.detach();
  }
  if (std::exchange(record_.programs, ids) != ids) save_();
  return true;
}

bool Attachment::reconcile_filters(const Link& link, const HostPrograms& programs) {
  const auto is_attached = [&](weir_direction direction) {
    const std::optional<Filter> ours = FilterChain{link.index, direction}.find_ours();
    return ours && ours->program_id == program_id(programs.program_fd(direction));
  };
  record_.programs.clear();
  if (std::ranges::all_of(kAttachOrder, is_attached)) return false;
  check_hook(link);
  if (Qdiscs::of(link.index).hook.empty() && !std::exchange(record_.made_clsact, true)) save_();
  programs.attach(link.index);
  return true;
}

std::optional<std::string> Attachment::find_shadow(const Link& link, const HostPrograms& programs) {
  for (const weir_direction direction : kAttachOrder) {
    const std::vector<uint32_t> ids = TcxChain{link.index, direction}.list();
    if (!ids.empty() && ids.front() != program_id(programs.program_fd(direction))) {
      return fmt::format("the tcx program {} runs before the agent's, and may end the chain",
                         ids.front());
    }
    const std::vector<Filter> filters = FilterChain{link.index, direction}.list();
    if (std::ranges::any_of(filters, &Filter::is_ours) && !filters.front().is_ours()) {
      return fmt::format(
          "a {} filter with preference {} runs before the agent's, and may end the chain; give it "
          "a higher preference",
          filters.front().kind, filters.front().preference);
    }
  }
  return std::nullopt;
}

void check_hook(const Link& link) {
  if (has_tcx(link) || Qdiscs::of(link.index).hook != "ingress") return;
  throw RunError(fmt::format(
      "{} has an ingress qdisc, which leaves no place for the agent's programs; move its filters "
      "to a clsact qdisc",
      link.name));
}

std::string describe_attachment(const Link& link) {
  if (has_tcx(link)) return "attach the eBPF programs at the head of tcx, on egress and ingress";
  return fmt::format("attach the eBPF programs to tc's egress and ingress{}",
                     Qdiscs::of(link.index).hook.empty()
                         ? ", in a new clsact qdisc; Linux discards what is sent while it adds that"
                         : "");
}

bool has_programs(int interface_index, const NicRecord& record) {
  return FilterChain{interface_index, WEIR_EGRESS}.find_ours() ||
         !own_tcx_programs({interface_index, WEIR_EGRESS}, record).empty();
}

void remove_programs(int interface_index, const NicRecord& record) {
  for (const weir_direction direction : kDetachOrder) {
    const TcxChain chain{interface_index, direction};
    for (const uint32_t id : own_tcx_programs(chain, record)) chain.detach(id);
    FilterChain{interface_index, direction}.detach();
  }
}

}  // namespace weir::agent
