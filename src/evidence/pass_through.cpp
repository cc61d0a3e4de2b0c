#include "fieldloom/evidence/pass_through.hpp"

namespace fieldloom::evidence {

const Resource* plan_pass_through(Planner& planner, const Frame& frame, PurposeFilter filter, Extent view_size) {
    const Plan& plan = planner.plan(frame, filter, {&pass_through_offer, 1});
    if (plan.packets.size() != 1 || !plan.deferred.empty() || !plan.rejected.empty()) return nullptr;
    const Resource& resource = frame.resources[plan.packets.front().resource];
    return resource.extent == view_size &&
                   resource.payload.size() == resource.packed_row_bytes() * resource.slice_rows()
               ? &resource
               : nullptr;
}

}  // namespace fieldloom::evidence
