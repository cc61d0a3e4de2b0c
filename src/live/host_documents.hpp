#pragma once

#include "fieldloom/core/documents.hpp"

namespace fieldloom::live {

/// Declares `camera`, `clock`, `settings` and `telemetry`.
void declare_host_documents(core::Documents& documents);

/// The first line of any bytes, made fit for a text field.
std::string as_field_text(std::string_view text);

}  // namespace fieldloom::live
