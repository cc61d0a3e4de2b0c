#pragma once

#include <string>
#include <vector>

#include "fieldloom/clients/rig/live/names.hpp"
#include "fieldloom/room/live/status.hpp"

namespace fieldloom::clients::rig {

/// "1:02:03, delay 30 ms".
std::string describe_room(const room::Status& status);
/// "guest: locked by sound, +41.0 ppm, ±2 µs, 1 gap".
std::string describe_source(const room::SourceStatus& source);

/// Tells the terminal what changes, and keeps a line of the room's state at its bottom.
class Narrator {
public:
    ~Narrator();

    void tell(const room::Status& status);

private:
    struct Told {
        std::string path;
        bool is_locked = false;
        bool is_on_timestamps = false;
        bool is_late = false;
        std::uint64_t gaps = 0;
        double gap_told_s = -1e9;
        double first_heard_s = -1;
    };

    void tell(const room::Status& status, const room::SourceStatus& source, Told& told);

    std::vector<Told> told_;
};

}  // namespace fieldloom::clients::rig
