#pragma once

namespace fieldloom::core {

/// Written into the sound and video files made here, so that a later search of their folder knows them.
constexpr const char* product_name = "Fieldloom";

}  // namespace fieldloom::core
