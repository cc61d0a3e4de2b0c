#pragma once

#include <cstdint>
#include <vector>

#include "fieldloom/evidence/resource.hpp"

namespace fieldloom::evidence {

/// Finds items by key in constant time. Unlike a standard map, it allocates nothing when refilled.
class KeyIndex {
public:
    struct Entry {
        Key key;
        std::uint32_t item = 0;   ///< The last one added under the key.
        std::uint32_t count = 0;  ///< 0 when the key is unknown.
    };

    /// Forgets everything, and makes room for `items` calls of add().
    void reset(std::size_t items);
    void add(Key key, std::uint32_t item);
    const Entry& find(Key key) const { return entries_[slot_of(key)]; }

private:
    std::size_t slot_of(Key key) const;

    std::vector<Entry> entries_;
};

}  // namespace fieldloom::evidence
