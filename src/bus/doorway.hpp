#pragma once

#include <list>
#include <mutex>
#include <thread>

#include "fieldloom/bus/picture_ring.hpp"

namespace fieldloom::bus {

/// Owns a bus's name, and on a thread of its own lets consumers in and notices when they leave.
class Doorway {
public:
    /// Each is sent the `directory`. Throws core::BadInput if the name is malformed or in use.
    Doorway(std::string name, core::Descriptor directory, const std::atomic<std::uint32_t>& cameras);
    ~Doorway();

    /// The thread changes these only while it holds the mutex, which it never does for long.
    std::mutex mutex;
    std::list<Peer> peers;
    std::list<Peer> departed;   ///< The last few, for the receipt.
    std::uint64_t refused = 0;  ///< Another user's, one too many, or one that asked for nonsense.

    /// With the mutex held. `into` keeps its memory from call to call.
    void list_watchers(std::uint32_t feed, Transport transport, std::vector<Peer*>& into);

private:
    void serve();
    void admit();
    bool hear(Peer& peer);

    std::string name_;
    core::Descriptor directory_;
    const std::atomic<std::uint32_t>& cameras_;
    core::Descriptor folder_;
    core::Descriptor lock_;
    core::Descriptor listener_;
    core::Descriptor bell_;
    std::thread thread_;
};

}  // namespace fieldloom::bus
