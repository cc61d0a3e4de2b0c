#include "fieldloom/clients/room/sync/options.hpp"

#include <cmath>

#include "fieldloom/clients/room/sync/typed.hpp"
#include "fieldloom/core/thread_limit.hpp"

namespace fieldloom::clients::room {
namespace {

using core::OptionValue;

constexpr double furthest_offset_s = 24 * 3600;

SyncOptions::Offset parse_offset(const OptionValue& value) {
    const std::size_t equals = value.text.rfind('=');
    if (equals == std::string::npos) value.refuse("FILE=SECONDS");
    const double start_s = parse_time("--offset", value.text.substr(equals + 1));
    if (std::abs(start_s) > furthest_offset_s) value.refuse("within 24 hours of the reference");
    return {value.text.substr(0, equals), start_s};
}

}  // namespace

bool parse_sync_options(std::string_view summary, const std::vector<core::Option>& own, int argc, char** argv,
                        SyncOptions& options) {
    core::CommandLine line{
        summary,
        "FILE|FOLDER...",
        1,
        SIZE_MAX,
        {{"out", "DIR", "Folder for the results",
          [&](const OptionValue& value) {
              if (value.text.empty()) value.refuse("a folder");
              options.out = value.text;
          },
          'o'},
         {"reference", "FILE", "The recording whose clock the others follow",
          [&](const OptionValue& value) { options.reference = value.text; }},
         {"offset", "FILE=SECONDS", "Place a file by hand: it starts SECONDS after the reference",
          [&](const OptionValue& value) { options.offsets.push_back(parse_offset(value)); }},
         core::threads_option(options.thread_limit),
         {"headless", "", "Open no window; with files there never is one", [](const OptionValue&) {}}}};
    line.options.insert(line.options.end(), own.begin(), own.end());
    const auto arguments = core::parse_command_line(line, argc, argv);
    if (arguments) options.inputs.assign(arguments->begin(), arguments->end());
    return arguments.has_value();
}

}  // namespace fieldloom::clients::room
