#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace fieldloom::clients::rig {

struct PresentDevice {
    std::string id;     ///< "MODEL@SOCKET", or a plain name.
    std::string alias;  ///< Another name that it has for now.
    bool is_default = false;
};

/// Keeps each device that a rig names on the same piece of hardware while devices come and go. The socket tells
/// twins apart. A device may move to another socket when no other could be meant, but a twin that was there beside
/// it never takes its place. An alias, a bare model and "default" are looked up once.
class DeviceMatcher {
public:
    /// An empty name is "default". Several may be the same.
    explicit DeviceMatcher(const std::vector<std::string>& names);

    /// For each name, its device's place in `present`.
    std::vector<std::optional<std::size_t>> match(std::span<const PresentDevice> present);

private:
    struct Wish {
        std::string name;
        std::string id;  ///< Where it was last seen.
        std::set<std::string> others;
    };

    void follow_move(Wish& wish, std::span<const PresentDevice> present);

    std::vector<Wish> wishes_;
};

}  // namespace fieldloom::clients::rig
