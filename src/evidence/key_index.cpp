#include "fieldloom/evidence/key_index.hpp"

#include <bit>

namespace fieldloom::evidence {

void KeyIndex::reset(std::size_t items) {
    entries_.assign(std::bit_ceil(2 * items + 1), Entry{});
}

void KeyIndex::add(Key key, std::uint32_t item) {
    Entry& entry = entries_[slot_of(key)];
    entry = {key, item, entry.count + 1};
}

std::size_t KeyIndex::slot_of(Key key) const {
    const std::size_t mask = entries_.size() - 1;
    std::size_t slot = std::hash<Key>{}(key)&mask;
    while (entries_[slot].count != 0 && entries_[slot].key != key) slot = (slot + 1) & mask;
    return slot;
}

}  // namespace fieldloom::evidence
