#include "fieldloom/clients/room/sync/sources/card_layout.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "fieldloom/clients/room/sync/text.hpp"

namespace fieldloom::clients::room {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view digits = "0123456789";
constexpr std::string_view separators = " _-.()";

/// Whether the text, in lower case, fits one of the shell patterns, which spaces separate.
bool fits(std::string_view text, std::string_view patterns) {
    const std::string lower = lower_case(text);
    while (!patterns.empty()) {
        const std::string pattern(patterns.substr(0, patterns.find(' ')));
        if (fnmatch(pattern.c_str(), lower.c_str(), 0) == 0) return true;
        patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
    }
    return false;
}

bool is_card_folder(const fs::path& folder) {
    // DCF numbers the folders in DCIM; the rest are the layouts of AVCHD, XAVC, XDCAM, P2 and sound recorders.
    return fits(folder.parent_path().filename().native(), "dcim") ||
           fits(folder.filename().native(),
                "dcim private avchd bdmv stream m4root xdroot clip clips[0-9][0-9][0-9] contents bpav clpr "
                "folder[0-9][0-9] zoom[0-9][0-9][0-9][0-9] *.take *.rdc *.rdm");
}

/// Whether the folder holds a stretch of time, or one of a camera's several cards.
bool is_part_of_shoot(const fs::path& folder) {
    const std::string words = NamePattern(folder).words;
    const std::string above = NamePattern(folder.parent_path()).words;
    const bool under_a_camera = fits(above, "cam? camera? ?cam ?camera") && !fits(above, "cams cameras");
    return fits(words, "take part") || (under_a_camera && fits(words, "card sd roll reel"));
}

bool ends_in_kind_of_device(std::string_view words) {
    return fits(words,
                "*cam *camera *angle *mic *microphone *phone *device *dev *guest *host *speaker *talker *lav *track "
                "*tr *ch");
}

struct Chapter {
    std::string take;
    int number = 0;
};

/// GX010042 is chapter 1 of take 42. Older models write GOPR0042, then GP010042.
std::optional<Chapter> gopro_chapter(const fs::path& file) {
    const std::string name = file.stem().string();
    if (fits(name, "gopr[0-9][0-9][0-9][0-9]")) return Chapter{name.substr(4), 0};
    if (!fits(name, "g[hxp][0-9][0-9][0-9][0-9][0-9][0-9]")) return std::nullopt;
    return Chapter{name.substr(4), std::stoi(name.substr(2, 2))};
}

}  // namespace

std::optional<std::string_view> reason_to_skip(const fs::path& path, bool is_folder) {
    const std::string name = path.filename().string();
    if (name.starts_with('.')) return "hidden";
    if (is_folder) {
        if (fits(name, "__macosx $recycle.bin system?volume?information lost+found @eadir trash")) {
            return "a system folder";
        }
        return fits(name, "thmbnl") ? std::optional("a sidecar") : std::nullopt;
    }
    if (fits(name, "*.lrv *.lrf")) return "a proxy";
    if (fits(name, "sync.json receipt.json report.html timeline.otio timeline.xml timeline.rpp")) {
        return earlier_result;
    }
    if (fits(name,
             "*.xml *.xmp *.thm *.bim *.bin *.bdm *.cpi *.mpl *.ind *.inp *.int *.bnp *.ctg *.cif *.sif *.ppn *.smi "
             "*.hprj *.zdt *.pek *.cfa *.pkf *.reapeaks *.sfk *.asd *.aae *.mhl *.md5 *.srt *.vtt *.csv *.txt *.json "
             "*.log *.pdf *.ini *.db *.dat")) {
        return "a sidecar";
    }
    if (fits(name, "*.jpg *.jpeg *.png *.heic *.avif *.tif *.tiff *.dng *.arw *.cr[23] *.nef *.raf *.rw2")) {
        return "a still picture";
    }
    return std::nullopt;
}

bool is_named_as_recording(const fs::path& file) {
    return fits(file.extension().native(),
                ".wav .bwf .w64 .rf64 .aif .aiff .caf .flac .mp3 .m4a .aac .ogg .opus .wma .mka .mp4 .m4v .mov .mxf "
                ".mts .m2ts .mkv .webm .avi .braw .r3d");
}

std::optional<std::string> name_of_original(const fs::path& file) {
    const std::string name = lower_case(file.stem().string());
    if (fits(name, "?*[_.-]proxy ?*[[:space:]]proxy")) return name.substr(0, name.size() - 6);
    if (fits(name, "?*[0-9]s0[0-9]")) return name.substr(0, name.size() - 3);  // Sony: C0001S03.
    if (fits(name, "?*_p")) return name.substr(0, name.size() - 2);
    if (fits(file.parent_path().filename().native(), "sub *proxy* *proxies*")) return name;
    return std::nullopt;
}

fs::path device_folder(const fs::path& file) {
    fs::path folder = fs::absolute(file).lexically_normal().parent_path();
    // Some recorders give each take a folder, and start its files' names with the folder's.
    const std::string own = folder.filename().string();
    if (NamePattern(own).has_counter() && file.filename().native().starts_with(own)) folder = folder.parent_path();
    while (is_card_folder(folder) || is_part_of_shoot(folder)) folder = folder.parent_path();
    return folder;
}

NamePattern::NamePattern(const fs::path& file) {
    const std::string name = lower_case(file.stem().string());
    if (const auto chapter = gopro_chapter(file)) {
        words = "gopro";
        numbers = {chapter->take, std::to_string(chapter->number)};
        return;
    }
    for (std::size_t at = 0; at < name.size();) {
        const std::size_t end = std::min(name.find_first_not_of(digits, at), name.size());
        if (end == at) {
            if (separators.find(name[at]) == std::string_view::npos) words += name[at];
            ++at;
            continue;
        }
        const std::string number = name.substr(at, end - at);
        if (number.size() < 3 && ends_in_kind_of_device(words)) {
            words += number;
        } else {
            numbers.push_back(number);
        }
        at = end;
    }
}

bool NamePattern::has_counter() const {
    return std::ranges::any_of(numbers, [](const std::string& number) { return number.size() >= 3; });
}

bool is_next_chapter(const fs::path& file, const fs::path& next) {
    const auto first = gopro_chapter(file);
    const auto second = gopro_chapter(next);
    return first && second && first->take == second->take && second->number == first->number + 1;
}

bool is_counted_next(const fs::path& file, const fs::path& next) {
    const NamePattern first(file);
    const NamePattern second(next);
    if (device_folder(file) != device_folder(next) || file.extension() != next.extension()) return false;
    if (first.words != second.words || first.numbers.size() != second.numbers.size()) return false;
    const auto [a, b] = std::ranges::mismatch(first.numbers, second.numbers);
    return a != first.numbers.end() && std::equal(a + 1, first.numbers.end(), b + 1) &&
           std::strtod(b->c_str(), nullptr) - std::strtod(a->c_str(), nullptr) == 1;
}

std::vector<std::string> device_labels(const fs::path& file) {
    const std::string name = lower_case(file.stem().string());
    const auto is_digit = [&](std::size_t at) { return digits.find(name[at]) != std::string_view::npos; };
    std::vector<std::string> labels;
    std::string label;
    for (std::size_t at = name.find_first_not_of(separators); at != std::string::npos;) {
        std::size_t end = at;
        while (end < std::min(name.find_first_of(separators, at), name.size()) && is_digit(end) == is_digit(at)) ++end;
        label += (label.empty() ? "" : " ") + name.substr(at, end - at);
        if (!ends_in_kind_of_device(label)) labels.push_back(label);
        at = name.find_first_not_of(separators, end);
    }
    return labels;
}

bool is_mix_name(std::string_view name) {
    std::string words = "_" + std::string(name);
    std::ranges::replace_if(
        words, [](char letter) { return letter == ' ' || letter == '-' || letter == '.'; }, '_');
    return fits(words, "*_mix *_mix[lr] *_mix_[lr] *_[lr]mix *_mixdown *_master *_lr *_l/r *_trlr *_trmix *_tr[lr]");
}

}  // namespace fieldloom::clients::room
