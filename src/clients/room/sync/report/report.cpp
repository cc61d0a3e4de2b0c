#include "fieldloom/clients/room/sync/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fieldloom/clients/room/sync/explain.hpp"
#include "fieldloom/clients/room/sync/report/charts.hpp"
#include "fieldloom/clients/room/sync/report/style.hpp"
#include "fieldloom/clients/room/sync/summary.hpp"
#include "fieldloom/clients/room/sync/text.hpp"
#include "fieldloom/core/page.hpp"

namespace fieldloom::clients::room {
namespace {

std::string section(std::string_view title, std::string_view lead, const std::string& body,
                    std::string_view kind = "") {
    if (body.empty()) return {};
    return fmt::format("<section class=\"{}\">\n<h2>{}</h2>\n{}\n{}</section>\n", kind, title,
                       lead.empty() ? "" : fmt::format("<p>{}</p>", lead), body);
}

/// Every cell is escaped here. A status word in a cell gets its colour.
std::string table_html(const Table& table) {
    std::string html = "<table>\n";
    for (const Table::Row& row : table.rows) {
        const char* cell = &row == table.rows.data() ? "th" : "td";
        html += "<tr>";
        for (std::size_t i = 0; i < table.alignment.size(); ++i) {
            const std::string text = i < row.size() ? row[i] : "";
            const std::string kind = table.alignment[i] == '>'                 ? "number"
                                     : text == "unmatched" || text == "locked" ? text
                                                                               : "";
            html += fmt::format("<{0} class=\"{1}\">{2}</{0}>", cell, kind, escape_markup(text));
        }
        html += "</tr>\n";
    }
    return html + "</table>\n";
}

/// Long tables start folded.
std::string folded(std::string_view what, const Table& table) {
    constexpr std::size_t most_open_rows = 12;
    if (table.rows.size() < 2) return {};
    return fmt::format("<details{}><summary>{}: {}</summary>\n{}</details>\n",
                       table.rows.size() <= most_open_rows ? " open" : "", what, table.rows.size() - 1,
                       table_html(table));
}

std::string troubles(const Shoot& shoot) {
    std::string items;
    const auto add = [&](const std::string& name, const std::string& text) {
        std::string html = escape_markup(text);
        // A line must not break between an option's dashes and its name.
        constexpr std::string_view option = "--offset";
        if (const auto at = html.find(option); at != std::string::npos) {
            html.replace(at, option.size(), fmt::format("<code>{}</code>", option));
        }
        items += fmt::format("<li><b>{}</b>{}</li>\n", escape_markup(name), html);
    };
    for (const Clip& clip : shoot.clips) {
        if (!clip.placed()) add(clip.name, " is unmatched. " + why_unmatched(shoot, clip));
    }
    for (const LeftOut& file : shoot.skipped_files) {
        if (file.damaged) add(file.name, " was skipped: " + file.reason + ".");
    }
    for (const Clip& clip : shoot.clips) {
        for (const std::string& warning : clip.warnings) add(clip.name, ": " + warning + ".");
    }
    return items.empty() ? items : "<ul>\n" + items + "</ul>\n";
}

Table dropout_table(const Shoot& shoot) {
    Table table{{{"input", "in the stems at", "in the file at", "ms", ""}}, "<>>><"};
    for (const Clip& clip : shoot.clips) {
        for (const audio::Dropout& dropout : clip.placement.map.dropouts()) {
            table.rows.push_back(
                {clip.name, clock_text(dropout.reference_s - shoot.timeline.start_s, 2),
                 clock_text(dropout.source_s, 2), fmt::format("{:.1f}", std::abs(dropout.lost_s) * 1e3),
                 dropout.lost_s < 0 ? "inserted by the device, and taken out" : "lost, and now silence"});
        }
    }
    return table;
}

Table cut_table(const Shoot& shoot, const Edit& edit) {
    Table table{{{"camera", "from", "length"}}, "<>>"};
    for (const Cut& cut : edit.cuts) {
        table.rows.push_back({cut.camera ? shoot.cameras[*cut.camera].name : "none was recording",
                              clock_text(cut.span.start_s - shoot.timeline.start_s),
                              clock_text(cut.span.duration_s())});
    }
    return table;
}

Table left_out_table(const char* heading, const std::vector<LeftOut>& items) {
    Table table{{{heading, "what it is"}}, "<<"};
    for (const LeftOut& item : items) table.rows.push_back({item.name, item.reason});
    return table;
}

std::string heading(const Shoot& shoot) {
    const auto placed = std::ranges::count_if(shoot.clips, &Clip::placed);
    const std::string verdict = placed < std::ssize(shoot.clips)
                                    ? fmt::format("{} of {} recordings are in sync", placed, shoot.clips.size())
                                : placed == 1 ? "One recording"
                                              : fmt::format("All {} recordings are in sync", placed);
    return fmt::format("<h1>{}</h1>\n<p>{} long, on the clock of {}. Stems at {:g} kHz.</p>\n", verdict,
                       clock_text(shoot.timeline.end_s() - shoot.timeline.start_s, 0),
                       escape_markup(shoot.clips[shoot.reference].name), shoot.timeline.sample_rate / 1e3);
}

}  // namespace

std::string report_html(const Shoot& shoot, const Edit& edit) {
    std::string body = heading(shoot);
    body += section("Needs a look", "", troubles(shoot), "trouble");
    body += section("Timeline", "Times count from the start of the stems. Red marks are dropouts.",
                    timeline_chart(shoot, edit));
    body += section("Recordings", "The offset is where a file starts, counted from the start of the reference.",
                    table_html(sync_table(shoot)) + folded("Dropouts", dropout_table(shoot)));
    if (!edit.cuts.empty()) {
        body += section("Cameras", "If a camera shows someone else, say so with --shot FILE=MIC or --wide FILE.",
                        table_html(camera_table(shoot, edit)) + folded("Shots", cut_table(shoot, edit)));
    }
    body += section("Clocks",
                    "Drift is how much faster a device runs than the reference: 100 ppm gains 0.36 s an hour. Where "
                    "confidence is low it shared no sound, and its clock is carried on from the rest.",
                    clock_charts(shoot));
    body += section("Left out", "",
                    folded("Channels that are no microphones", left_out_table("channel", shoot.unused_channels)) +
                        folded("Files skipped", left_out_table("file", shoot.skipped_files)));
    return core::report_page("Fieldloom report", report_style, body);
}

}  // namespace fieldloom::clients::room
