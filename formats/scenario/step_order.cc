#include "weir/formats/scenario/step_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "weir/formats/keys/program.h"
#include "weir/formats/text/text.h"

namespace weir::formats {

void StepOrder::add(const Setting& item, Task task, const std::string& usual_stream,
                    const keys::Key<bool>* overlap) {
  const auto& key = keys::of<keys::WorkStep>();
  const auto place = static_cast<uint32_t>(script_.tasks.size());
  if (const std::optional<Setting> stream = item.optional(key.stream)) {
    if (overlap != nullptr) item.refuse(*overlap, *stream, "on a stream, which always overlaps");
    task.stream = stream_called("stream " + stream->name());
  } else {
    if (overlap != nullptr) task.stream = stream_called(usual_stream);
    if (awaited_) wait_for(*awaited_, task);
    if (overlap == nullptr || !item.get(*overlap)) awaited_ = place;
  }
  if (const std::optional<Setting> after = item.optional(key.after)) {
    for (const Setting& name : after->one_or_more()) wait_for(step_called(name), task);
  }
  if (const std::optional<std::string> name = item.given(key.name)) {
    const auto [known, is_new] = names_.try_emplace(*name);
    if (is_new) {
      known->second.label = static_cast<uint32_t>(script_.labels.size());
      script_.labels.push_back(*name);
    }
    known->second.last_step = place;
    task.label = known->second.label;
  }
  script_.tasks.push_back(std::move(task));
}

StreamId StepOrder::stream_called(const std::string& name) {
  return streams_.try_emplace(name, kComputeStream + 1 + streams_.size()).first->second;
}

uint32_t StepOrder::step_called(const Setting& name) const {
  const auto found = names_.find(name.text());
  if (found == names_.end()) {
    name.fail(fmt::format("no step above is named {}; give an earlier step that `name`",
                          in_quotes(name.text())));
  }
  return found->second.last_step;
}

void StepOrder::wait_for(uint32_t earlier, Task& task) const {
  if (script_.tasks[earlier].stream != task.stream && std::ranges::count(task.after, earlier) == 0)
    task.after.push_back(earlier);
}

}  // namespace weir::formats
