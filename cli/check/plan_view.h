#pragma once

#include "weir/core/config/buffer_plan.h"

namespace weir::cli {

void print_plan(const BufferRequest& request, const BufferPlan& plan);
void print_plan_as_json(const BufferRequest& request, const BufferPlan& plan);

}  // namespace weir::cli
