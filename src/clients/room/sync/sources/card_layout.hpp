#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the names on a camera's or recorder's card say. Nothing here opens a file.
namespace fieldloom::clients::room {

constexpr std::string_view earlier_result = "an earlier result of Fieldloom";

/// Why a file or folder met in a search is not worth opening, in words that follow its name.
std::optional<std::string_view> reason_to_skip(const std::filesystem::path& path, bool is_folder);

/// Whether its extension is that of a sound or video file.
bool is_named_as_recording(const std::filesystem::path& file);

/// If the file is named or filed as a proxy, its original's name in lower case, without extension.
std::optional<std::string> name_of_original(const std::filesystem::path& file);

/// The absolute folder that stands for the device: the file's own, or the one above a card's fixed folders.
std::filesystem::path device_folder(const std::filesystem::path& file);

/// A file name taken apart: "cam2_0017.MP4" is the words "cam2" and the number "0017".
struct NamePattern {
    std::string words;                 ///< In lower case. A number that tells devices apart stays here.
    std::vector<std::string> numbers;  ///< The others, as written.

    explicit NamePattern(const std::filesystem::path& file);
    /// Whether a device counted it, with three digits or more.
    bool has_counter() const;
};

/// Whether `next` is named as the chapter after `file`, as a GoPro names the parts of one take.
bool is_next_chapter(const std::filesystem::path& file, const std::filesystem::path& next);

/// Whether the files lie together and their names differ only in one number, which in `next` is higher by one.
bool is_counted_next(const std::filesystem::path& file, const std::filesystem::path& next);

/// The starts of a file's name that could name its device, shortest first: "cam b" and "cam b again" for
/// "Cam_B_again.mp4". A start that ends in a word such as "cam" names only a kind of device, and is left out.
std::vector<std::string> device_labels(const std::filesystem::path& file);

/// Whether a recorder's name for a track, or the end of a file's name, says that it is a mix.
bool is_mix_name(std::string_view name);

}  // namespace fieldloom::clients::room
