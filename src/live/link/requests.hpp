#pragma once

#include "fieldloom/core/documents.hpp"
#include "fieldloom/sdk/client.hpp"

namespace fieldloom::live {

/// Throws core::BadInput unless the message has the shape of a request.
void check_request(const core::Value& message);

/// Does what a checked request asks of the documents or the client. Throws core::BadInput if that is refused.
void carry_out(const core::Value& message, core::Documents& documents, const sdk::Feed& feed);

}  // namespace fieldloom::live
