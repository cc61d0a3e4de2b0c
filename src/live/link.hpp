#pragma once

#include <memory>

#include "fieldloom/core/documents.hpp"
#include "fieldloom/live/run.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {

/// Lets other programs put, remove and subscribe to documents (docs/link.md). It belongs to the frame thread, and never
/// makes that wait for a peer.
class Link {
public:
    virtual ~Link() = default;

    virtual const std::string& url() const = 0;

    /// Call both for each frame, in this order. Requests are answered once the snapshot that shows them is out.
    virtual void serve(core::Documents& documents, const sdk::Feed& feed) = 0;
    virtual void publish(std::shared_ptr<const core::Documents> snapshot) = 0;
};

}  // namespace fieldloom::live

/// The entry point of the module that holds the server, and TLS with it. Throws core::BadInput if it cannot listen.
extern "C" [[gnu::visibility("default")]] void fieldloom_open_link(const fieldloom::live::LinkAddress& where,
                                                                   const std::string& client_name,
                                                                   const fieldloom::core::Documents& first,
                                                                   std::unique_ptr<fieldloom::live::Link>& link);
