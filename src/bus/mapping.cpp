#include "fieldloom/bus/mapping.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <system_error>

namespace fieldloom::bus {

core::Descriptor make_memory(std::size_t bytes) {
    core::Descriptor memory(memfd_create("fieldloom-bus", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!memory || ftruncate(memory.get(), static_cast<off_t>(bytes)) != 0 ||
        fcntl(memory.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot make shared memory");
    }
    return memory;
}

std::shared_ptr<void> map_memory(const core::Descriptor& memory, std::size_t bytes, Access access) {
    const int seals = fcntl(memory.get(), F_GET_SEALS);
    struct stat status {};
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memory.get(), &status) != 0 ||
        static_cast<std::size_t>(status.st_size) < bytes) {
        return nullptr;
    }
    const int protection = access == Access::write ? PROT_READ | PROT_WRITE : PROT_READ;
    void* address = mmap(nullptr, bytes, protection, MAP_SHARED, memory.get(), 0);
    if (address == MAP_FAILED) return nullptr;
    return {address, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

}  // namespace fieldloom::bus
