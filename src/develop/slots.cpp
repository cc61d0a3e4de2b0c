#include "fieldloom/develop/slots.hpp"

#include <algorithm>
#include <sstream>

namespace fieldloom::develop {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t good_slots_kept = 3;
constexpr std::string_view first_line = "format = 1";

/// 0 for anything that is no slot.
Slots::Slot slot_of(const fs::directory_entry& entry) {
    return std::atoi(entry.path().filename().c_str());
}

}  // namespace

Slots::Slots(fs::path folder) : folder_(std::move(folder)) {
    fs::create_directories(folder_);
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) last_ = std::max(last_, slot_of(entry));
    std::istringstream list(core::read_file(folder_ / "good").value_or(""));
    if (std::string line; !std::getline(list, line) || line != first_line) return;
    for (Slot slot = 0; list >> slot;) {
        if (fs::exists(module_of(slot))) good_.push_back(slot);
    }
}

Slots::Slot Slots::add(const fs::path& module, const fs::path& project, const Digest& shaders) {
    const fs::path folder = folder_of(++last_);
    fs::create_directory(folder);
    fs::copy_file(module, module_of(last_));
    fs::create_directory_symlink(project / "assets", folder / "assets");
    for (const auto& [path, hash] : shaders) {
        if (*path.begin() == "assets") continue;
        std::error_code vanished;
        fs::create_directories((folder / path).parent_path());
        fs::copy_file(project / path, folder / path, vanished);
    }
    return last_;
}

std::optional<Slots::Slot> Slots::last_good() const {
    return good_.empty() ? std::nullopt : std::optional(good_.back());
}

void Slots::approve(Slot slot) {
    std::erase(good_, slot);
    good_.push_back(slot);
    if (good_.size() > good_slots_kept) good_.erase(good_.begin());
    save();
}

bool Slots::blame(Slot slot) {
    if (std::ranges::all_of(good_, [&](Slot other) { return other == slot; })) return false;
    std::erase(good_, slot);
    save();
    return true;
}

void Slots::prune(const std::vector<Slot>& in_use) const {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
        const Slot slot = slot_of(entry);
        if (slot > 0 && std::ranges::count(good_, slot) + std::ranges::count(in_use, slot) == 0) fs::remove_all(entry);
    }
}

void Slots::save() const {
    std::string list = std::string(first_line) + "\n";
    for (const Slot slot : good_) list += std::to_string(slot) + "\n";
    core::replace_file(folder_ / "good", list);
}

}  // namespace fieldloom::develop
