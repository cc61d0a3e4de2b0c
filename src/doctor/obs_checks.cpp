#include "fieldloom/doctor/obs_checks.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstring>
#include <iomanip>
#include <sstream>

#include "fieldloom/bus/plugin_place.hpp"
#include "fieldloom/bus/plugin_stamp.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/module.hpp"
#include "fieldloom/core/output_file.hpp"
#include "fieldloom/core/process.hpp"

namespace fieldloom::doctor {
namespace {

namespace fs = std::filesystem;
using enum Finding::Verdict;

constexpr const char* without_plugin =
    "To do without the plugin, capture Fieldloom's window in OBS, and its stems as PipeWire sources.\n"
    "They then need a sync offset, which the plugin spares you.";

fs::path folder_in(const char* variable, const fs::path& fallback) {
    const char* value = std::getenv(variable);
    return value != nullptr && value[0] != '\0' ? value : fallback;
}

bool is_there(const fs::path& path) {
    std::error_code ignored;
    return exists(path, ignored);
}

std::optional<fs::path> find_program(const char* name) {
    std::istringstream folders(folder_in("PATH", "/usr/bin").string());
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (const fs::path path = fs::path(folder) / name; access(path.c_str(), X_OK) == 0) return path;
    }
    return std::nullopt;
}

/// Of the libobs that the program would load. Empty for a wrapper, as a Snap's is.
std::optional<std::uint32_t> version_of(const fs::path& obs) {
    const core::Descriptor listing = core::memory_file();
    core::Child ldd({{"/usr/bin/ldd", obs}, {{listing.get(), STDOUT_FILENO}, {listing.get(), STDERR_FILENO}}});
    ldd.wait(std::chrono::seconds(20));
    const std::string libraries = core::contents_of(listing);
    const std::size_t arrow = libraries.find("=> ", libraries.find("\tlibobs.so"));
    if (arrow == std::string::npos) return std::nullopt;
    const std::string path = libraries.substr(arrow + 3, libraries.find(" (0x", arrow) - arrow - 3);
    void* library = dlopen(path.c_str(), RTLD_LAZY);
    void* function = library != nullptr ? dlsym(library, "obs_get_version") : nullptr;
    if (function == nullptr) return std::nullopt;
    return reinterpret_cast<std::uint32_t (*)()>(function)();
}

bool has_flatpak() {
    const fs::path own = folder_in("XDG_DATA_HOME", folder_in("HOME", "/") / ".local/share") / "flatpak";
    const char* application = "app/com.obsproject.Studio";
    return is_there(own / application) || is_there(folder_in("FLATPAK_SYSTEM_DIR", "/var/lib/flatpak") / application);
}

std::string version_text(std::uint32_t version) {
    return fmt::format("{}.{}", version >> 24, version >> 16 & 0xFF);
}

std::optional<bus::PluginStamp> stamp_in(const std::optional<std::string>& file) {
    bus::PluginStamp stamp;
    const std::size_t at = file ? file->find(stamp.mark.data()) : std::string::npos;
    if (at == std::string::npos || file->size() - at < sizeof stamp) return std::nullopt;
    std::memcpy(&stamp, &(*file)[at], sizeof stamp);
    return stamp;
}

/// libobs keeps its interface within a major version, and refuses a plugin from a later minor one.
bool suits(const std::optional<bus::PluginStamp>& stamp, std::optional<std::uint32_t> obs) {
    if (!stamp || stamp->bus_format != bus::format) return false;
    return !obs || (stamp->obs_version >> 24 == *obs >> 24 && stamp->obs_version >> 16 <= *obs >> 16);
}

std::string how_to_build() {
    std::ostringstream sources;
    sources << std::quoted((core::program_prefix() / "share/fieldloom/src/obs-plugin").string());
    return fmt::format(
        "Build it for your OBS. On Debian or Ubuntu, where OBS's own package may bring libobs-dev's files:\n"
        "  sudo apt-get install g++ cmake make pkgconf libobs-dev libsimde-dev libegl-dev libgl-dev libopengl-dev "
        "libhwy-dev\n"
        "  cmake -S {} -B fieldloom-plugin\n"
        "  cmake --build fieldloom-plugin --target install\n{}",
        sources.str(), without_plugin);
}

void check_application(const std::optional<fs::path>& obs, std::optional<std::uint32_t> version,
                       std::vector<Finding>& findings) {
    if (version) {
        findings.push_back({"OBS", ok, fmt::format("version {}, {}", version_text(*version), obs->string())});
    } else if (obs) {
        findings.push_back({"OBS", note,
                            fmt::format("{} does not tell its version. If it starts a Snap or an AppImage, that cannot "
                                        "load the plugin.\n{}",
                                        obs->string(), without_plugin)});
    }
    if (has_flatpak()) {
        findings.push_back({"OBS", obs ? note : problem,
                            fmt::format("The Flatpak of OBS cannot load the plugin: it has its own libraries, and sees "
                                        "neither the plugin nor the bus.\nUse your distribution's OBS (package "
                                        "obs-studio).\n{}",
                                        without_plugin)});
    } else if (!obs) {
        findings.push_back({"OBS", problem, "not found. Install the package obs-studio."});
    }
    // OBS 31 moved the setting to the second file.
    for (const char* name : {"global.ini", "user.ini"}) {
        const std::string settings = core::read_file(bus::obs_config_folder() / name).value_or("");
        if (settings.find("LowLatencyAudioBuffering=true") == std::string::npos) continue;
        findings.push_back({"OBS", problem,
                            "Low Latency Audio Buffering Mode is on, and OBS drops the stems in it.\n"
                            "Turn it off under Settings, Audio, Advanced."});
        break;
    }
}

}  // namespace

std::vector<Finding> check_obs(bool install) {
    std::vector<Finding> findings;
    const std::optional<fs::path> obs = find_program("obs");
    const std::optional<std::uint32_t> version = obs ? version_of(*obs) : std::nullopt;
    check_application(obs, version, findings);

    const fs::path shipped_path = core::module_path("obs-plugin.so");
    const fs::path path = bus::plugin_under(bus::obs_config_folder());
    const std::optional<std::string> shipped = core::read_file(shipped_path);
    std::optional<std::string> installed = core::read_file(path);
    const bool shipped_suits = suits(stamp_in(shipped), version);
    // One that the user built for their OBS is not replaced by one that it cannot load.
    if (install && (shipped_suits || !suits(stamp_in(installed), version))) {
        if (!shipped) throw core::Failure(fmt::format("{} is missing; './run build' makes it", shipped_path.string()));
        std::error_code error;
        create_directories(path.parent_path(), error);
        if (error) throw core::Failure(fmt::format("cannot make {}: {}", path.parent_path().string(), error.message()));
        core::write_file(path, *shipped);  // By renaming, so that a running OBS keeps the old one.
        installed = shipped;
    }

    const std::optional<bus::PluginStamp> stamp = stamp_in(installed);
    if (suits(stamp, version)) {
        const char* advice = install ? "\nRestart OBS, then add the sources Fieldloom Program and Fieldloom Stem." : "";
        findings.push_back({"Plugin", ok, fmt::format("installed as {}{}", path.string(), advice)});
    } else if (const auto ours = stamp_in(shipped); ours && !shipped_suits) {
        findings.push_back(
            {"Plugin", problem,
             fmt::format("it was built for OBS {}, and yours is {}.\n{}", version_text(ours->obs_version),
                         version_text(version.value_or(0)), how_to_build())});
    } else {
        const std::string state = installed ? path.string() + " is damaged or for another version" : "not installed";
        findings.push_back({"Plugin", problem, state + ".\nRun: fieldloom doctor --install-obs-plugin"});
    }
    return findings;
}

}  // namespace fieldloom::doctor
