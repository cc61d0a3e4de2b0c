#include "fieldloom/ranks/ranks.hpp"

#include <cstdlib>

#include "fieldloom/core/module.hpp"

namespace fieldloom::ranks {

std::unique_ptr<Ranks> join() {
    const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (count == nullptr || std::string_view(count) == "1") return nullptr;
    void* entry = core::load_entry("mpi", "fieldloom_join_ranks", "mpirun");
    return std::unique_ptr<Ranks>(reinterpret_cast<decltype(&fieldloom_join_ranks)>(entry)());
}

}  // namespace fieldloom::ranks
