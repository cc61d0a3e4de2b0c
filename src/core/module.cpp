#include "fieldloom/core/module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"

namespace fieldloom::core {

std::filesystem::path module_path(std::string_view file_name) {
    return program_prefix() / "lib" / "fieldloom" / file_name;
}

void* load_entry(std::string_view name, const char* function, std::string_view user) {
    const auto path = module_path(fmt::format("{}.so", name));
    if (!std::filesystem::exists(path)) {
        throw Failure(fmt::format("{} needs {}, which './run build' makes", user, path.string()));
    }
    void* module = dlopen(path.c_str(), RTLD_LAZY);
    void* entry = module != nullptr ? dlsym(module, function) : nullptr;
    if (entry == nullptr) throw Failure(fmt::format("cannot load {}: {}", user, dlerror()));
    return entry;
}

}  // namespace fieldloom::core
