#pragma once

#include "fieldloom/core/value.hpp"
#include "fieldloom/fusion/finding.hpp"

namespace fieldloom::fusion {

/// The id of the claim that a field's volume makes.
constexpr std::string_view volume_id = "sound-volume";

/// The latest that was known of each claim of a run, as field.json holds it.
class Ledger {
public:
    static constexpr std::size_t most_claims = 2000;  ///< Past this, the one that expired first is forgotten.

    void note(const Field& field);
    core::Value document() const;

private:
    struct Entry {
        Finding finding;
        double first_s = 0;
    };

    void note(const Finding& finding, double time_s);

    std::map<std::string, Entry> entries_;
    double time_s_ = 0;
};

/// Of such a document, the claims that have that id, or rest on a sensor, an observation or a calibration of that id.
/// Throws core::BadInput, with the ids that there are, if none does.
core::Value inspect(const core::Value& document, std::string_view id);

/// The same for one claim, as a few lines for a screen. Empty if the field has no such claim.
std::vector<std::string> describe(const Field& field, std::string_view id);

}  // namespace fieldloom::fusion
