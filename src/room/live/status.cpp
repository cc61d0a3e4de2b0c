#include "fieldloom/room/live/status.hpp"

#include <array>

namespace fieldloom::room {

std::string_view name_of(GapCause cause) {
    constexpr std::array names{"missing", "muted", "restarted"};
    return names.at(static_cast<std::size_t>(cause));
}

}  // namespace fieldloom::room
