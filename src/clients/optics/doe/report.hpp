#pragma once

#include <filesystem>

#include "fieldloom/clients/optics/doe/experiment.hpp"

namespace fieldloom::clients::optics::doe {

/// In plain words: what `seeded` gains on this scene, or that it gains nothing.
std::string verdict_of(const Results& results);

/// Writes report.html into the folder, and into its `pictures`, which exists, the PNG files that the page also holds.
void write_report(const std::filesystem::path& folder, const Experiment& experiment, const Results& results);

}  // namespace fieldloom::clients::optics::doe
