#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "fieldloom/core/command.hpp"

namespace fieldloom::live {

struct LinkAddress {
    std::string address = "127.0.0.1";
    std::uint16_t port = 0;  ///< 0 takes a free one.
    std::string token;
};

/// An empty path means no such file.
struct RunOptions {
    std::string client;          ///< A built-in client's name, or a module's path.
    std::string scene;           ///< Filled in when `client` turns out to name a scene file.
    std::filesystem::path root;  ///< Of its shaders and assets, if not where it was built.
    bool headless = false;
    int width = 1280;
    int height = 720;
    std::optional<double> fps;
    std::optional<std::int64_t> frames;
    std::optional<double> seconds;
    std::filesystem::path state;
    std::filesystem::path screenshot;
    std::filesystem::path sound;
    std::optional<LinkAddress> link;
    std::optional<std::string> bus;  ///< To publish on.
    std::filesystem::path receipt;
    bool validate = false;
    /// `watch` started this process, and is on `parent_descriptor`. It sends "load PATH" and "notice TEXT".
    bool watched = false;

    bool has_an_end() const { return frames || seconds; }
};

}  // namespace fieldloom::live

/// The entry point of the module that holds the renderer. Hosts a client until the frames or
/// seconds are done, the window is closed or a signal asks it to stop. It reports its own failures, and gives a
/// core::ExitCode.
extern "C" [[gnu::visibility("default")]] int fieldloom_run(const fieldloom::live::RunOptions& options) noexcept;
