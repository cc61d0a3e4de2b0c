#pragma once

#include <string>

#include "fieldloom/clients/room/sync/shoot.hpp"

namespace fieldloom::clients::room {

/// The text of report.html: one page with no script, which fetches nothing. `edit` has no cuts after `sync`.
std::string report_html(const Shoot& shoot, const Edit& edit = {});

}  // namespace fieldloom::clients::room
