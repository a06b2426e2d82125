#include "weir/formats/import/simai_steps.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "weir/formats/import/folding.h"
#include "weir/formats/import/simai_repeats.h"
#include "weir/formats/keys/training.h"

namespace weir::formats::simai {
namespace {

// Rows, forward or back, as the items of a list of steps.
class StepLines {
 public:
  StepLines(const Job& job, const ParallelSizes& sizes)
      : sends_only_gradients_(job.scheme == Scheme::data_parallel), sizes_(sizes) {}

  StepLines& forward(std::span<const Layer> rows) {
    for (const Layer& row : rows) {
      computed_ += row.forward.compute;
      if (!sends_only_gradients_) communicate(row.forward, row.update);
    }
    return *this;
  }

  StepLines& backward(std::span<const Layer> rows) {
    for (size_t i = rows.size(); i-- > 0;) {
      const Layer& row = rows[i];
      if (!sends_only_gradients_) {
        computed_ += row.input_gradient.compute;
        communicate(row.input_gradient, row.update);
      }
      computed_ += row.weight_gradient.compute;
      communicate(row.weight_gradient, std::nullopt);
      if (sends_only_gradients_) computed_ += row.input_gradient.compute;
    }
    return *this;
  }

  // Writes what it has gathered, under `heading`. Returns whether that was anything.
  bool write(const std::string& indent, Draft& out, const std::string& heading = "") {
    end_compute();
    if (steps_.empty()) return false;
    out.text += heading;
    write_folded(std::exchange(steps_, {}), indent, out);
    return true;
  }

 private:
  void end_compute() {
    for (; computed_ > Time(); computed_ -= std::min(computed_, 60_s))
      steps_.push_back(fmt::format("{{compute: {}}}", to_string(std::min(computed_, 60_s))));
  }

  // One with no `update` to follow it overlaps what comes next.
  void communicate(const Pass& pass, std::optional<Time> update) {
    if (!pass.communicates() || sizes_.of(pass.group) < 2) return;
    end_compute();
    steps_.push_back(fmt::format("{{collective: {}, size: {}, group: {}{}}}", pass.collective,
                                 to_string(pass.size), keys::kRankGroup.write(pass.group),
                                 update ? "" : ", overlap: true"));
    computed_ = update.value_or(Time());
  }

  bool sends_only_gradients_;
  ParallelSizes sizes_;
  Time computed_;
  std::vector<std::string> steps_;
};

// Names the collectives that send nothing. Returns the groups of the others.
std::set<RankGroup> account_for_collectives(const Job& job, const ParallelSizes& sizes,
                                            Draft& out) {
  constexpr std::array kGroups{"tensor-parallel", "data-parallel", "expert-parallel",
                               "experts' data-parallel"};
  struct Omission {
    std::vector<std::string> lines;
    Bytes bytes;
  };
  std::map<std::pair<std::string_view, std::string>, Omission> left_out;  // by collective and cause
  std::set<RankGroup> groups;
  for (const Layer& row : job.layers) {
    for (const Pass* pass : {&row.forward, &row.input_gradient, &row.weight_gradient}) {
      if (!pass->communicates()) continue;
      std::string why;
      if (job.scheme == Scheme::data_parallel && pass != &row.weight_gradient) {
        why = "a DATA workload sends only weight gradients, as in SimAI";
      } else if (sizes.of(pass->group) < 2) {
        why = fmt::format("on {} GPUs, its {} group has one rank and sends nothing", sizes.ranks(),
                          kGroups[static_cast<size_t>(pass->group)]);
      } else {
        groups.insert(pass->group);
        continue;
      }
      Omission& omission = left_out[{pass->collective, why}];
      const std::string line = std::to_string(row.line);
      if (omission.lines.empty() || omission.lines.back() != line) omission.lines.push_back(line);
      omission.bytes += pass->size;
    }
  }
  for (const auto& [what, omission] : left_out) {
    out.ignored(fmt::format("{}:{}: {} of {}: {}", *job.where.source, some_of(omission.lines),
                            what.first, approximately(omission.bytes), what.second));
  }
  return groups;
}

std::string names_of_rows(std::span<const Layer> rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const Layer& row : rows) names.push_back(in_quotes(row.name));
  return some_of(names);
}

class IterationWriter {
 public:
  IterationWriter(const Job& job, const ParallelSizes& sizes, Draft& out)
      : job_(job), stages_(sizes.pipeline), lines_(job, sizes), out_(out) {}

  void write() {
    out_.line("    steps:");
    const std::optional<Repeats> batches = repeats_in(job_.layers, job_.micro_batches);
    if (job_.micro_batches > 1 && !batches) {
      out_.assumed(fmt::format(
          "{}: the rows do not repeat for each of ga's {} micro-batches, so they run as one{}",
          job_.where.text(), job_.micro_batches,
          stages_ > 1 ? ", which sends pp_comm for them all" : ""));
    }
    if (batches) {
      write_pipeline(*batches, job_.micro_batches, job_.between_stages);
    } else if (stages_ > 1) {
      write_pipeline(as_one_micro_batch(), 1,
                     job_.between_stages * std::max(1U, job_.micro_batches));
    } else {
      lines_.forward(job_.layers).backward(job_.layers).write(kInJob, out_);
    }
    if (stages_ == 1 && job_.between_stages > 0_B) {
      out_.ignored(fmt::format("{}: pp_comm's {}, since one stage has no other to send to",
                               job_.where.text(), approximately(job_.between_stages)));
    }
  }

 private:
  static constexpr const char* kInJob = "      ";
  static constexpr const char* kInPass = "          ";

  std::optional<Repeats> repeats_in(std::span<const Layer> rows, uint32_t count) {
    std::optional<Repeats> found = count > 1 ? find_repeats(rows, count) : std::nullopt;
    if (found && found->is_averaged)
      out_.rounded("compute times that differ between micro-batches or layers, to their mean");
    return found;
  }

  // The leading rows with no forward pass end the iteration, and no stage waits for them.
  Repeats as_one_micro_batch() const {
    const auto first = std::ranges::find_if(job_.layers, [](const Layer& row) {
      return row.forward.compute > Time() || row.forward.communicates();
    });
    return {{job_.layers.begin(), first}, {first, job_.layers.end()}};
  }

  void write_pipeline(const Repeats& batches, uint32_t count, Bytes activations) {
    lines_.forward(batches.before).write(kInJob, out_);
    out_.line("{}- micro_batches: {}", kInJob, count);
    const std::optional<Repeats> layers =
        repeats_in(batches.once, stages_ > 1 ? job_.layers_in_stage : 1);
    if (layers) out_.line("{}  layers: {}", kInJob, uint64_t{job_.layers_in_stage} * stages_);
    if (stages_ > 1) {
      if (activations == 0_B) out_.assumed("the stages send each other 1 B, since pp_comm is none");
      out_.line("{}  activations: {}", kInJob, to_string(std::max(1_B, activations)));
      explain_stages(layers, count);
    }
    write_passes(layers.value_or(Repeats{.once = batches.once}));
    lines_.forward(batches.after).backward(batches.after).backward(batches.before);
    lines_.write(kInJob, out_);
  }

  void write_passes(const Repeats& layers) {
    const auto write_only = [&](std::string_view when) {
      return lines_.write(std::string(kInPass) + "    ", out_,
                          fmt::format("{0}- when: {1}\n{0}  steps:\n", kInPass, when));
    };
    for (const bool is_forward : {true, false}) {
      out_.line("{}  {}:", kInJob, is_forward ? "forward" : "backward");
      const auto add = is_forward ? &StepLines::forward : &StepLines::backward;
      (lines_.*add)(is_forward ? layers.before : layers.after);
      bool has_steps = write_only(is_forward ? "first-layer" : "last-layer");
      has_steps |= (lines_.*add)(layers.once).write(kInPass, out_);
      (lines_.*add)(is_forward ? layers.after : layers.before);
      has_steps |= write_only(is_forward ? "last-layer" : "first-layer");
      if (!has_steps) out_.line("{}- {{compute: 0s}}", kInPass);
    }
  }

  void explain_stages(const std::optional<Repeats>& layers, uint32_t micro_batches) {
    const uint32_t vpp = job_.layers_in_stage;
    if (!layers) {
      out_.assumed(fmt::format(
          "every stage runs the same rows, under 1F1B{}",
          vpp > 1 ? fmt::format(": they do not divide into vpp's {} layers", vpp) : ""));
      return;
    }
    out_.assumed(fmt::format(
        "the schedule is 1F1B, and vpp is the {} layers of a stage, as AICB writes it{}", vpp,
        micro_batches % stages_ == 0
            ? fmt::format("; `chunks: {}` in `parallel` interleaves them, as SimAI's estimate of "
                          "the bubble does",
                          vpp)
            : ""));
    if (!layers->before.empty())
      out_.assumed("only the first stage runs " + names_of_rows(layers->before));
    if (!layers->after.empty())
      out_.assumed("only the last stage runs " + names_of_rows(layers->after));
  }

  const Job& job_;
  uint32_t stages_;
  StepLines lines_;
  Draft& out_;
};

bool has_compute_times(const Job& job) {
  return std::ranges::any_of(job.layers, [](const Layer& row) {
    return row.forward.compute + row.input_gradient.compute + row.weight_gradient.compute > Time();
  });
}

}  // namespace

void write_iteration(const Job& job, const ParallelSizes& sizes, Draft& out) {
  const std::set<RankGroup> groups = account_for_collectives(job, sizes, out);
  if (groups.empty() && sizes.pipeline == 1)
    job.where.fail("no collective here has two ranks; give --gpus more of them");
  if (!has_compute_times(job))
    out.warning("the rows have no compute times, so the iteration is communication alone");

  const auto& key = keys::of<keys::Parallel>();
  std::vector<std::string> parts;
  if (sizes.tensor > 1) parts.push_back(key.tensor.with(sizes.tensor));
  parts.push_back(key.data.with(sizes.data));
  const bool has_experts =
      groups.contains(RankGroup::expert) || groups.contains(RankGroup::expert_data);
  if (sizes.expert > 1 && has_experts) parts.push_back(key.expert.with(sizes.expert));
  if (sizes.pipeline > 1) parts.push_back(key.pipeline.with(sizes.pipeline));
  out.line("    parallel: {{{}}}", fmt::join(parts, ", "));
  IterationWriter(job, sizes, out).write();
  out.assumed("of the collectives, only the weight gradients' overlap compute, as in SimAI");
}

}  // namespace weir::formats::simai
