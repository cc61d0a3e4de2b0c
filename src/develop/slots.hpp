#pragma once

#include <optional>
#include <vector>

#include "fieldloom/develop/sources.hpp"

namespace fieldloom::develop {

/// Numbered folders, each with one build's module and the shaders of that moment. A slot never changes, so its path
/// names one exact module.
class Slots {
public:
    using Slot = int;

    explicit Slots(std::filesystem::path folder);

    Slot add(const std::filesystem::path& module, const std::filesystem::path& project, const Digest& shaders);
    std::filesystem::path folder_of(Slot slot) const { return folder_ / std::to_string(slot); }
    std::filesystem::path module_of(Slot slot) const { return folder_of(slot) / "client.so"; }

    std::optional<Slot> last_good() const;
    /// The host has drawn a frame with it.
    void approve(Slot slot);
    /// Forgets that a slot was good. False, and nothing happens, if no other is.
    bool blame(Slot slot);
    /// Removes all but the last three good slots and those `in_use`.
    void prune(const std::vector<Slot>& in_use) const;

private:
    void save() const;

    std::filesystem::path folder_;
    std::vector<Slot> good_;
    Slot last_ = 0;
};

}  // namespace fieldloom::develop
