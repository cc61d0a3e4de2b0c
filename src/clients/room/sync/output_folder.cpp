#include "fieldloom/clients/room/sync/output_folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/files.hpp"
#include "fieldloom/core/log.hpp"
#include "fieldloom/core/product.hpp"

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

fs::path nearest_existing(const fs::path& path) {
    fs::path existing = fs::absolute(path);
    for (std::error_code error; !fs::exists(existing, error);) existing = existing.parent_path();
    return existing;
}

/// A name that also works on the file systems of cards and of other editors' machines.
std::string portable_name(std::string_view name) {
    constexpr std::size_t most_bytes = 200;
    std::string portable = printable(name.substr(0, most_bytes));
    std::ranges::replace_if(portable, core::is_barred_in_file_names, '_');
    if (portable.starts_with('.')) portable.front() = '_';
    return portable;
}

std::string numbered(const fs::path& name, int number) {
    return number == 1 ? name.string()
                       : fmt::format("{}-{}{}", name.stem().string(), number, name.extension().string());
}

/// What the start of each kind of text result holds. Reaper replaces its mark when it saves.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> text_marks{
    {{".json", R"("timeline_start_s": )"},
     {".html", "<title>Fieldloom report</title>"},
     {".otio", "\n  \"fieldloom\": {"},
     {".xml", R"(<sequence id="sequence-1" explodedTracks="true">)"},
     {".rpp", "<REAPER_PROJECT 0.1 \"6.0\" 0\n"}}};

bool was_made_here(const fs::path& file) {
    if (!fs::is_regular_file(file)) return false;
    for (const auto& [extension, mark] : text_marks) {
        if (file.extension() != extension) continue;
        std::array<char, 1024> start{};
        const auto count = std::ifstream(file).read(start.data(), start.size()).gcount();
        return std::string_view(start.data(), count).find(mark) != std::string_view::npos;
    }
    try {
        return media::probe(file).maker == core::product_name;
    } catch (const core::BadInput&) {
        return false;
    }
}

bool holds_live_recording(const fs::path& folder) {
    return core::read_file(folder / "sync.json").value_or("").find("\n \"live\": true") != std::string::npos;
}

std::string size_text(double bytes) {
    return bytes < 1e9 ? fmt::format("{:.1f} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

}  // namespace

OutputFolder::OutputFolder(fs::path path, std::span<const Clip> clips) : path_(std::move(path)) {
    for (const Clip& clip : clips) inputs_.push_back(clip.input);
    if (const fs::path existing = nearest_existing(path_); !fs::is_directory(existing)) {
        throw core::BadInput(fmt::format("--out: {} is not a folder", existing.string()));
    }
    if (holds_live_recording(path_)) {
        throw core::BadInput(
            fmt::format("--out: {} holds a live recording, which nothing may replace", path_.string()));
    }
}

OutputFolder::~OutputFolder() {
    std::error_code not_empty;
    if (created_) fs::remove(path_, not_empty);
}

void OutputFolder::require_space(double bytes) const {
    const auto available = static_cast<double>(fs::space(nearest_existing(path_)).available);
    if (bytes > available) {
        throw core::Failure(fmt::format("not enough space in {}: the results need about {} and {} is free",
                                        path_.string(), size_text(bytes), size_text(available)));
    }
}

void OutputFolder::create() {
    std::error_code error;
    created_ = fs::create_directories(path_, error);
    if (error) throw core::Failure(fmt::format("cannot create {}: {}", path_.string(), error.message()));
}

bool OutputFolder::is_input(const fs::path& file) const {
    std::error_code error;
    return fs::exists(file, error) &&
           std::ranges::any_of(inputs_, [&](const fs::path& input) { return fs::equivalent(input, file, error); });
}

bool OutputFolder::is_users(const fs::path& file) const {
    return fs::exists(fs::symlink_status(file)) && (is_input(file) || !was_made_here(file));
}

fs::path OutputFolder::claim(std::string_view file_name) {
    for (int number = 1;; ++number) {
        const std::string name = numbered(file_name, number);
        if (is_users(path_ / name) || !claimed_.insert(lower_case(name)).second) continue;
        if (number > 1) {
            core::log(core::Severity::note,
                      fmt::format("{} is one of your files, so that output is {}", file_name, name));
        }
        return path_ / name;
    }
}

fs::path OutputFolder::claim_stem(std::string_view name) {
    for (int number = 1;; ++number) {
        const std::string file_name =
            number == 1 ? portable_name(name) + ".wav" : numbered(portable_name(name) + "-stem.wav", number - 1);
        fs::path file = path_ / file_name;
        // Whichever command writes a folder, "mix.wav" there means the mix.
        if (!is_users(file) && lower_case(file_name) != "mix.wav" && claimed_.insert(lower_case(file_name)).second)
            return file;
    }
}

void OutputFolder::warn_of_leftovers() const {
    std::vector<std::string> names;
    std::error_code unreadable;
    for (const fs::path& file : fs::directory_iterator(path_, unreadable)) {
        if (claimed_.contains(lower_case(file.filename().native()))) continue;
        const bool may_be_ours =
            file.extension() == ".wav" || file.extension() == ".mp4" || reason_to_skip(file, false) == earlier_result;
        if (may_be_ours && !is_users(file)) names.push_back(printable(file.filename().native()));
    }
    if (names.empty()) return;
    std::ranges::sort(names, natural_less);
    core::log(core::Severity::warning,
              fmt::format("left from an earlier run, and may not match these stems: {}", fmt::join(names, ", ")));
}

}  // namespace fieldloom::clients::room
