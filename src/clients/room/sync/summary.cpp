#include "fieldloom/clients/room/sync/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "fieldloom/clients/room/sync/explain.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/log.hpp"

namespace fieldloom::clients::room {
namespace {

using Row = Table::Row;

/// Never "-0.00".
std::string signed_text(double value, int decimals) {
    return fmt::format("{:+.{}f}", std::abs(value) < 0.5 * std::pow(10, -decimals) ? 0 : value, decimals);
}

std::string framing_text(const Shoot& shoot, const Framing& framing) {
    if (framing.wide) return "wide";
    std::string names;
    for (const std::size_t microphone : framing.microphones) {
        names += (names.empty() ? "" : ", ") + shoot.microphones[microphone].name;
    }
    return names.empty() ? "no talker" : names;
}

}  // namespace

void log_skipped(const std::vector<LeftOut>& skipped) {
    constexpr std::size_t most_named = 3;
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const LeftOut& file : skipped) {
        if (file.damaged) {
            core::log(core::Severity::warning, fmt::format("skipped {}: {}", file.name, file.reason));
        } else {
            by_reason[file.reason].push_back(file.name);
        }
    }
    for (const auto& [reason, names] : by_reason) {
        std::string line = "skipped " + names.front();
        for (std::size_t i = 1; i < std::min(names.size(), most_named); ++i) line += ", " + names[i];
        if (names.size() > most_named) line += fmt::format(" and {} more", names.size() - most_named);
        core::log(core::Severity::note, fmt::format("{}: {}", line, reason));
    }
}

void log_findings(const Shoot& shoot) {
    for (const LeftOut& channel : shoot.unused_channels) {
        core::log(core::Severity::note, fmt::format("{} is no microphone: {}", channel.name, channel.reason));
    }
    for (const Clip& clip : shoot.clips) {
        for (const std::string& warning : clip.warnings) {
            core::log(core::Severity::warning, fmt::format("{}: {}", clip.name, warning));
        }
        if (!clip.placed()) {
            core::log(core::Severity::warning,
                      fmt::format("{} is unmatched. {}", clip.name, why_unmatched(shoot, clip)));
        }
    }
}

Table sync_table(const Shoot& shoot) {
    std::vector<Row> rows{{"input", "status", "offset s", "drift ppm", "dropouts", "confidence", "stem"}};
    for (const Clip& clip : shoot.clips) {
        Row& row = rows.emplace_back(Row{clip.name, std::string(status_word(clip))});
        if (!clip.placed()) continue;
        const audio::TimeMap& map = clip.placement.map;
        row.insert(row.end(), {signed_text(map.start_s(), 6), signed_text(map.drift_ppm(), 2), dropout_summary(clip),
                               fmt::format("{:.2f}", clip.placement.confidence),
                               clip.stem ? shoot.stems[*clip.stem].path.filename().string() : "", remark(shoot, clip)});
    }
    return {rows, "<<>><><<"};
}

Table camera_table(const Shoot& shoot, const Edit& edit) {
    std::vector<Row> rows{{"camera", "shows", "paired by", "shots", "on air"}};
    for (std::size_t camera = 0; camera < shoot.cameras.size(); ++camera) {
        int shots = 0;
        double on_air_s = 0;
        for (const Cut& cut : edit.cuts) {
            if (cut.camera != camera) continue;
            ++shots;
            on_air_s += cut.span.duration_s();
        }
        const Framing& framing = edit.framings[camera];
        const char* paired_by = framing.given ? "option" : shoot.cameras.size() > 1 ? "motion" : "default";
        rows.push_back({shoot.cameras[camera].name, framing_text(shoot, framing), paired_by, std::to_string(shots),
                        clock_text(on_air_s)});
    }
    return {rows, "<<<>>"};
}

}  // namespace fieldloom::clients::room
