#pragma once

#include <cstddef>
#include <memory>

#include "fieldloom/core/descriptor.hpp"

namespace fieldloom::bus {

/// Zeroed memory to share, sealed at its size. Throws std::system_error.
core::Descriptor make_memory(std::size_t bytes);

enum class Access { read, write };

/// The first `bytes` of shared memory. Null unless it is that large and can never shrink, so that touching the result
/// cannot fault, whatever the other side does.
std::shared_ptr<void> map_memory(const core::Descriptor& memory, std::size_t bytes, Access access);

}  // namespace fieldloom::bus
