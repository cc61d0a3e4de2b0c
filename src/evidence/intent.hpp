#pragma once

#include <array>
#include <span>

#include "fieldloom/evidence/claim.hpp"

namespace fieldloom::evidence {

/// What kind of thing a resource's numbers are.
enum class Domain { spectrum, waveform, space };

/// What the first and the last index along one of a resource's dimensions stand for.
struct Axis {
    Key unit;
    double first = 0;
    double last = 0;
};

/// When an intent's claims may be shown. At other times they are deferred as expired.
enum class Support {
    held,      ///< For as long as the resource is valid.
    observed,  ///< Only in frames that also have an observation by one of the sources.
};

/// Says what a resource means, and leaves the way to draw it open.
struct SurfaceIntent {
    Key id;
    Key resource;
    Purpose purpose = Purpose::production;
    std::span<const Key> sources;  ///< The sensors whose observations fill the resource.
    Domain domain = Domain::spectrum;
    std::array<Axis, 3> axes;  ///< Along the resource's width, height and depth.
    Support support = Support::held;
    Material material;
    double update_budget_ms = std::numeric_limits<double>::infinity();  ///< For each of its claims, in a frame.
};

/// Says that a texture is what a camera saw, finished for display. The frame's observation of it names the camera.
struct CameraIntent {
    Key id;
    Key resource;
    Purpose purpose = Purpose::production;
};

/// The claim that shows an intent, still to be placed. Its id is the intent's, whatever the encoding.
inline Claim claim_for(const SurfaceIntent& intent, Encoding encoding) {
    Claim claim{.id = intent.id,
                .resource = intent.resource,
                .encoding = encoding,
                .purpose = intent.purpose,
                .material = intent.material,
                .intent = intent.id};
    if (encoding == Encoding::tube) claim.tube = TubeSettings{.waveform = intent.domain == Domain::waveform};
    return claim;
}

}  // namespace fieldloom::evidence
