#pragma once

#include "fieldloom/evidence/plan.hpp"

namespace fieldloom::evidence {

/// The lowering that hands a camera's pixels to a file as they are, with no GPU.
constexpr Offer pass_through_offer{"pass-through", Encoding::camera, ResourceKind::texture2d, Format::nv12};

/// Plans a view that goes to a file. If all that it would show is one camera of exactly its size, gives that
/// camera's resource, which is then the picture. Otherwise null, and the frame must be planned for the GPU.
const Resource* plan_pass_through(Planner& planner, const Frame& frame, PurposeFilter filter, Extent view_size);

}  // namespace fieldloom::evidence
