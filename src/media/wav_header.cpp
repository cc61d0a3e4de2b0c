#include "fieldloom/media/wav_header.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>

namespace fieldloom::media {
namespace {

constexpr std::int64_t chunk_header_bytes = 8;
constexpr std::int64_t unknown_size = 0xFFFFFFFF;
constexpr std::int64_t rf64_data_size_offset = 28;  // In the ds64 chunk, which EBU Tech 3306 puts first.
constexpr std::int64_t largest_ixml_bytes = 1 << 20;
constexpr std::size_t most_tracks = 256;

std::string read_bytes(std::istream& file, std::int64_t offset, std::int64_t count) {
    std::string bytes(count, '\0');
    file.clear();
    file.seekg(offset).read(bytes.data(), count);
    return bytes;
}

std::uint64_t little_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (std::size_t i = bytes.size(); i-- > 0;) value = value << 8U | static_cast<unsigned char>(bytes[i]);
    return value;
}

struct Chunk {
    std::string id;
    std::int64_t body = 0;
    std::int64_t size = 0;

    std::int64_t end() const { return body + size; }
    std::int64_t next() const { return end() + size % 2; }
};

Chunk read_chunk(std::istream& file, std::int64_t offset) {
    const std::string header = read_bytes(file, offset, chunk_header_bytes);
    return {header.substr(0, 4), offset + chunk_header_bytes,
            static_cast<std::int64_t>(little_endian(header.substr(4)))};
}

/// Tells metadata after the sound from more sound.
bool holds_metadata(std::istream& file, std::int64_t offset, std::int64_t file_size) {
    const Chunk chunk = read_chunk(file, offset);
    if (chunk.id.starts_with("ID3") || chunk.id.starts_with("TAG")) return true;
    const auto is_text = [](char letter) { return letter >= ' ' && letter <= '~'; };
    return std::ranges::all_of(chunk.id, is_text) && chunk.end() <= file_size;
}

std::string_view element(std::string_view xml, const std::string& name) {
    const auto start = xml.find('<' + name + '>');
    if (start == std::string_view::npos) return {};
    xml.remove_prefix(start + name.size() + 2);
    return xml.substr(0, xml.find("</" + name + '>'));
}

std::string without_entities(std::string text) {
    for (const auto& [entity, letter] : {std::pair<std::string_view, const char*>{"&lt;", "<"},
                                         {"&gt;", ">"},
                                         {"&quot;", "\""},
                                         {"&apos;", "'"},
                                         {"&amp;", "&"}}) {
        for (auto at = text.find(entity); at != std::string::npos; at = text.find(entity, at + 1)) {
            text.replace(at, entity.size(), letter);
        }
    }
    return text;
}

std::vector<std::string> ixml_track_names(std::string_view xml) {
    std::vector<std::string> names;
    for (std::string_view track = element(xml, "TRACK"); !track.empty(); track = element(xml, "TRACK")) {
        const std::string_view index_text = element(track, "INTERLEAVE_INDEX");
        std::size_t index = names.size() + 1;
        std::from_chars(index_text.data(), index_text.data() + index_text.size(), index);
        if (index >= 1 && index <= most_tracks) {
            names.resize(std::max(names.size(), index));
            names[index - 1] = without_entities(std::string(element(track, "NAME")));
        }
        xml.remove_prefix(track.data() + track.size() - xml.data());
    }
    return names;
}

WavHeader::Repair repair_length(const Chunk& data, bool is_rf64, std::int64_t file_size) {
    if (!is_rf64) return {data.body - 4, std::string(4, '\xFF')};  // "To the end", which also passes 4 GB.
    WavHeader::Repair repair{rf64_data_size_offset};
    for (int byte = 0; byte < 8; ++byte) repair.bytes += static_cast<char>((file_size - data.body) >> (8 * byte));
    return repair;
}

}  // namespace

std::optional<WavHeader> read_wav_header(std::istream& file, std::int64_t file_size) {
    const std::string magic = read_bytes(file, 0, 12);
    const bool is_rf64 = magic.starts_with("RF64") || magic.starts_with("BW64");
    if (!(is_rf64 || magic.starts_with("RIFF")) || !magic.ends_with("WAVE")) return std::nullopt;

    WavHeader header;
    bool has_data = false;
    for (std::int64_t offset = std::ssize(magic); offset + chunk_header_bytes <= file_size;) {
        Chunk chunk = read_chunk(file, offset);
        if (chunk.id.front() == '\0') break;
        if (chunk.id == "iXML" && chunk.size <= largest_ixml_bytes) {
            header.track_names = ixml_track_names(read_bytes(file, chunk.body, chunk.size));
        } else if (chunk.id == "data" && !has_data) {
            has_data = true;
            if (is_rf64) {
                const std::uint64_t size = little_endian(read_bytes(file, rf64_data_size_offset, 8));
                chunk.size = static_cast<std::int64_t>(std::min<std::uint64_t>(size, file_size));
            } else if (chunk.size == unknown_size || chunk.size >> 16 == 0x7FFF) {
                // Programs that write to a pipe state a length of about 2 GB or 4 GB.
                if (chunk.end() > file_size) break;
            }
            header.truncated = chunk.end() > file_size;
            if (chunk.next() + chunk_header_bytes <= file_size && !holds_metadata(file, chunk.next(), file_size) &&
                !holds_metadata(file, chunk.end(), file_size)) {
                header.repair = repair_length(chunk, is_rf64, file_size);
                break;
            }
        }
        offset = chunk.next();
    }
    return has_data ? std::optional(header) : std::nullopt;
}

}  // namespace fieldloom::media
