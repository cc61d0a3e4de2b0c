#include "fieldloom/clients/room/sync/sources/discovery.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for_each.h>

#include <algorithm>
#include <map>
#include <set>

#include "fieldloom/clients/room/sync/sources/card_layout.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/error.hpp"
#include "fieldloom/core/product.hpp"
#include "fieldloom/core/progress.hpp"

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

struct Entry {
    fs::path path;
    bool given = false;  ///< Named on the command line, not found in a folder.
    media::MediaInfo media;
    std::string skip_reason;  ///< For a given file, the whole error message.
    bool damaged = false;
};

class Search {
public:
    void add_argument(const fs::path& path) {
        std::error_code error;
        if (fs::is_directory(path, error)) return add_folder(path);
        add_file(path, true);
    }

    std::vector<Entry> take_entries() { return std::move(entries_); }

private:
    /// False for a file or folder reached before, by a link or by a second argument.
    bool is_new(const fs::path& path) {
        std::error_code error;
        const fs::path real = fs::canonical(path, error);
        return error || seen_.insert(real).second;
    }

    void skip(const fs::path& path, std::string reason, bool damaged = false) {
        entries_.push_back({.path = path, .skip_reason = std::move(reason), .damaged = damaged});
    }

    void add_file(const fs::path& path, bool given) {
        if (!is_new(path)) return skip(path, "the same file as another input");
        entries_.push_back({.path = path, .given = given});
    }

    void add_folder(const fs::path& folder) {
        if (!is_new(folder)) return;
        std::error_code error;
        std::vector<fs::path> children(fs::directory_iterator(folder, error), {});
        if (error) return skip(folder, error.message(), true);
        std::ranges::sort(children, natural_less, [](const fs::path& path) { return std::string_view(path.native()); });
        for (const fs::path& child : children) {
            const bool is_folder = fs::is_directory(child, error);
            if (const auto reason = reason_to_skip(child, is_folder)) {
                skip(child, std::string(*reason));
            } else if (is_folder) {
                add_folder(child);
            } else {
                add_file(child, false);
            }
        }
    }

    std::vector<Entry> entries_;
    std::set<fs::path> seen_;
};

void probe_entry(Entry& entry) {
    if (!entry.skip_reason.empty()) return;
    try {
        entry.media = media::probe(entry.path);
        if (!entry.given && entry.media.maker == core::product_name) entry.skip_reason = earlier_result;
    } catch (const core::BadInput& problem) {
        const std::string_view message = problem.what();
        entry.skip_reason = entry.given ? message : message.substr(entry.path.native().size() + 2);
        entry.damaged = is_named_as_recording(entry.path);
    }
}

/// Skips each small copy of a larger picture: one of the same length whose name says that it is a proxy.
void skip_proxies(std::vector<Entry>& entries) {
    for (Entry& entry : entries) {
        if (entry.given || !entry.skip_reason.empty() || !entry.media.video) continue;
        const auto original_name = name_of_original(entry.path);
        const auto is_original = [&, small = *entry.media.video](const Entry& other) {
            const auto& large = other.media.video;
            return &other != &entry && other.skip_reason.empty() && large && large->width >= small.width &&
                   std::abs(large->duration_s - small.duration_s) < 1 &&
                   lower_case(other.path.stem().string()) == original_name;
        };
        if (original_name && std::ranges::any_of(entries, is_original)) entry.skip_reason = "a proxy";
    }
}

fs::path full_path(const fs::path& path) {
    return fs::absolute(path).lexically_normal();
}

std::string last_parts(const fs::path& path, std::size_t count) {
    std::size_t start = path.native().size();
    for (; count > 0 && start > 0; --count) start = path.native().rfind('/', start - 1);
    return path.native().substr(start + 1);
}

void name_clips(std::vector<Clip>& clips) {
    constexpr std::size_t deepest = 64;
    std::size_t unnamed = clips.size();
    for (std::size_t parts = 1; unnamed > 0; ++parts) {
        std::map<std::string, std::vector<Clip*>> by_name;
        for (Clip& clip : clips) by_name[last_parts(full_path(clip.input), parts)].push_back(&clip);
        for (const auto& [name, sharing] : by_name) {
            for (Clip* clip : sharing) {
                if (!clip->name.empty() || (sharing.size() > 1 && parts < deepest)) continue;
                clip->name = printable(name);
                --unnamed;
            }
        }
    }
}

}  // namespace

Discovery discover(std::span<const fs::path> inputs) {
    Search search;
    for (const fs::path& input : inputs) search.add_argument(input);
    std::vector<Entry> entries = search.take_entries();
    {
        core::Progress progress("Finding files", static_cast<double>(entries.size()));
        tbb::parallel_for_each(entries, [&](Entry& entry) {
            probe_entry(entry);
            progress.advance(1);
        });
    }
    skip_proxies(entries);

    Discovery found;
    for (Entry& entry : entries) {
        if (entry.skip_reason.empty()) {
            Clip& clip = found.clips.emplace_back(Clip{.input = entry.path, .media = std::move(entry.media)});
            clip.duration_s = clip.media.sound ? clip.media.sound->duration_s
                                               : clip.media.video.value_or(media::VideoInfo{}).duration_s;
            clip.warnings = clip.media.warnings;
        } else if (entry.given) {
            throw core::BadInput(printable(entry.skip_reason));
        } else {
            found.skipped.push_back({printable(entry.path.string()), entry.skip_reason, entry.damaged});
        }
    }
    name_clips(found.clips);
    return found;
}

std::vector<std::size_t> find_clips(std::span<const Clip> clips, std::string_view word) {
    const auto matching = [&](const auto& matches) {
        std::vector<std::size_t> found;
        for (std::size_t i = 0; i < clips.size(); ++i) {
            if (matches(full_path(clips[i].input))) found.push_back(i);
        }
        return found;
    };
    std::error_code error;
    auto found = matching([&](const fs::path& path) { return fs::equivalent(path, word, error); });
    if (!found.empty() || word.empty()) return found;

    std::string ending = ("/" / fs::path(word)).lexically_normal().string();
    if (ending.ends_with('/')) ending.pop_back();
    found = matching([&](fs::path path) {
        return path.native().ends_with(ending) || path.replace_extension().native().ends_with(ending);
    });
    if (!found.empty()) return found;
    return matching([&](const fs::path& path) { return path.native().find(ending + '/') != std::string::npos; });
}

std::size_t find_clip(std::span<const Clip> clips, std::string_view word, std::string_view option) {
    const std::vector<std::size_t> found = find_clips(clips, word);
    if (found.empty()) throw core::BadInput(fmt::format("{}: '{}' is not one of the recordings", option, word));
    if (found.size() > 1) {
        throw core::BadInput(fmt::format("{}: '{}' could be {} or {}; give more of its path", option, word,
                                         clips[found[0]].name, clips[found[1]].name));
    }
    return found.front();
}

}  // namespace fieldloom::clients::room
