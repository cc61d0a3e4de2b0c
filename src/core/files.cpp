#include "fieldloom/core/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "fieldloom/core/error.hpp"

namespace fieldloom::core {

void fail_to_write(const std::filesystem::path& path) {
    throw Failure(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)));
}

std::optional<std::string> read_file(const std::filesystem::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return std::nullopt;
    std::string contents;
    struct stat status {};
    if (fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) contents.reserve(status.st_size);
    std::array<char, 65536> block{};
    for (;;) {
        const ssize_t count = read(file.get(), block.data(), block.size());
        if (count < 0) return std::nullopt;
        if (count == 0) return contents;
        contents.append(block.data(), count);
    }
}

void replace_file(const std::filesystem::path& path, std::string_view contents, bool durable) {
    const std::string partial = path.string() + ".new";
    const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file) fail_to_write(path);
    try {
        while (!contents.empty()) {
            const ssize_t count = write(file.get(), contents.data(), contents.size());
            if (count < 0) fail_to_write(path);
            contents.remove_prefix(count);
        }
        if (durable && fdatasync(file.get()) != 0) fail_to_write(path);
        if (std::rename(partial.c_str(), path.c_str()) != 0) fail_to_write(path);
    } catch (const Failure&) {
        std::remove(partial.c_str());
        throw;
    }
}

Descriptor try_lock(const std::filesystem::path& path) {
    Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    if (!file) fail_to_write(path);
    return flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : Descriptor();
}

FileStamp stamp_of(const std::filesystem::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return {};
    return {status.st_ino, status.st_size, status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec};
}

std::filesystem::path program_prefix() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::filesystem::path state_home() {
    if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && state[0] == '/') {
        return std::filesystem::path(state) / "fieldloom";
    }
    const char* home = std::getenv("HOME");
    if (home == nullptr) throw Failure("there is nowhere to keep state: set HOME or XDG_STATE_HOME");
    return std::filesystem::path(home) / ".local/state/fieldloom";
}

std::filesystem::path state_folder_of(const std::filesystem::path& subject) {
    const std::filesystem::path path = std::filesystem::canonical(subject);
    std::uint32_t hash = 0;  // Not std::hash, which may differ between versions.
    for (const char letter : path.native()) hash = hash * 65599 + static_cast<std::uint8_t>(letter);
    return state_home() / fmt::format("{}-{:08x}", path.stem().string(), hash);
}

}  // namespace fieldloom::core
