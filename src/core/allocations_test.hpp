#pragma once

// Counts a thread's calls of operator new. Only one file of a test program may include this.
#include <algorithm>
#include <cstdlib>
#include <new>

inline thread_local std::size_t allocations = 0;

// NOLINTBEGIN(misc-definitions-in-headers): the language forbids them to be inline.
// Inlined, these would look to the compiler like a mismatch of new and free.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
    ++allocations;
    if (void* memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
    throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
    ++allocations;
    return std::malloc(std::max<std::size_t>(bytes, 1));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept {
    std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}
// NOLINTEND(misc-definitions-in-headers)
