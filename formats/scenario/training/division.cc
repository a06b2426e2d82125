#include "weir/formats/scenario/training/division.h"

#include <fmt/format.h>

#include <algorithm>

#include "weir/formats/scenario/collectives.h"

namespace weir::formats {

JobDivision::JobDivision(const WorkloadSource& source)
    : job_(source.section),
      section_(job_.optional(keys::of<keys::TrainingJob>().parallel)),
      layout_(read_layout(source)) {
  if (sizes().pipeline == 1) refuse(key_.chunks, blame(key_.pipeline), "with one stage");
  if (sizes().data == 1) refuse(key_.zero, blame(key_.data), "with one replica");
  warn_of_spill(source);
}

uint32_t JobDivision::count(const keys::Key<uint32_t>& key, uint32_t usual) const {
  return section_ ? section_->given(key).value_or(usual) : usual;
}

ZeroStage JobDivision::zero() const { return static_cast<ZeroStage>(count(key_.zero, 0)); }

Setting JobDivision::blame(const keys::Row& row) const {
  return section_ ? section_->optional(row).value_or(*section_) : job_;
}

void JobDivision::refuse(const keys::Row& row, const Setting& cause, std::string_view why) const {
  // A size of 1, or ZeRO's stage 0, claims no effect.
  if (section_ && !blame(row).is_word(row.fallback.text)) section_->refuse(row, cause, why);
}

RankLayout JobDivision::read_layout(const WorkloadSource& source) const {
  if (section_) section_->allow<keys::Parallel>();
  ParallelSizes sizes{count(key_.tensor, 1), count(key_.data, 0), count(key_.expert, 1),
                      count(key_.pipeline, 1)};
  const uint64_t replica = uint64_t{sizes.tensor} * sizes.pipeline;
  const uint64_t wanted = replica * sizes.data;
  if (wanted == 1) blame(key_.data).fail("this makes a job of one rank; raise one of the sizes");
  std::vector<RankId> ranks =
      read_members(source, wanted != 0 ? std::optional(wanted) : std::nullopt);
  if (wanted != 0 && wanted != ranks.size()) {
    blame(key_.data).fail(fmt::format(
        "tensor x data x pipeline comes to {} ranks, and the job has {}; change one of them, or "
        "the job's hosts",
        wanted, ranks.size()));
  }
  if (ranks.size() % replica != 0) {
    blame(key_.data).fail(
        fmt::format("the job's {} ranks are no multiple of tensor x pipeline, which is {}; change "
                    "those, or give `data`",
                    ranks.size(), replica));
  }
  sizes.data = static_cast<uint32_t>(ranks.size() / replica);
  if (sizes.data % sizes.expert != 0) {
    blame(key_.expert)
        .fail(fmt::format("expert groups are parts of the data-parallel group; use a divisor of {}",
                          sizes.data));
  }
  return {std::move(ranks), sizes, read_order(sizes)};
}

RankLayout::Order JobDivision::read_order(const ParallelSizes& sizes) const {
  RankLayout::Order order = RankLayout::kMegatronsOrder;
  const auto divides = [&](Axis axis) { return sizes.along(axis) > 1; };
  if (!section_) return order;
  if (std::ranges::count_if(order, divides) < 2)
    section_->refuse(key_.order, *section_, "with one kind of parallelism");
  const std::optional<Setting> field = section_->optional(key_.order);
  if (!field) return order;
  std::vector<Axis> listed;
  const auto has = [&](Axis axis) { return std::ranges::count(listed, axis) != 0; };
  for (const Setting& item : field->items()) {
    const Axis axis = keys::kAxis.read(item);
    if (has(axis)) item.fail("this is listed twice; remove one");
    listed.push_back(axis);
  }
  if (!has(Axis::expert) && has(Axis::data))
    listed.insert(std::ranges::find(listed, Axis::data), Axis::expert);
  for (const Axis axis : order) {
    if (has(axis)) continue;
    if (divides(axis)) field->fail(fmt::format("this lacks {}; add it", keys::kAxis.write(axis)));
    listed.push_back(axis);
  }
  std::ranges::copy(listed, order.begin());
  return order;
}

void JobDivision::warn_of_spill(const WorkloadSource& source) const {
  const Topology& topology = source.topology();
  // With no fast domain, no layout could do better.
  if (sizes().tensor == 1 || topology.rank_count() == topology.host_count()) return;
  const std::vector<RankId> ranks = layout_.in_groups(RankGroup::tensor);
  for (size_t i = 0; i < ranks.size(); ++i) {
    const RankId first = ranks[i - i % sizes().tensor];
    if (topology.host_of(ranks[i]) == topology.host_of(first)) continue;
    source.warnings.push_back(fmt::format(
        "workload '{}' has a tensor-parallel group that spills over servers, from {} to {}, so its "
        "collectives cross the fabric; put tensor first in `order`, with a size that divides a "
        "server's GPUs",
        job_.at(keys::of<keys::Workload>().name).text(), topology.rank_name(first),
        topology.rank_name(ranks[i])));
    return;
  }
}

MicroBatches JobDivision::pipeline_of(uint32_t micro_batches, const Setting& batches_field,
                                      std::optional<uint32_t> layers,
                                      const Setting& layers_field) const {
  const PipelineShape shape{sizes().pipeline, count(key_.chunks, 1), micro_batches};
  if (shape.chunks > 1 && micro_batches % shape.stages != 0) {
    batches_field.fail(
        fmt::format("an interleaved schedule needs a multiple of {} micro-batches, and this makes "
                    "{}; change it, or remove `chunks`",
                    shape.stages, micro_batches));
  }
  const uint32_t parts = shape.stages * shape.chunks;
  if (layers && *layers % parts != 0) {
    layers_field.fail(
        fmt::format("the layers are divided evenly among the stages{}; use a multiple of {}",
                    shape.chunks > 1 ? " and their chunks" : "", parts));
  }
  return {shape, layers.value_or(parts) / parts};
}

}  // namespace weir::formats
