#pragma once

#include <span>

#include "fieldloom/fusion/eye.hpp"

namespace fieldloom::fusion {

/// Places markers where the cameras' rays meet. It learns how far off a pixel is from how far the rays miss.
class MarkerPlacer {
public:
    /// The side of a marker's black square matters only to a camera that sees it alone, before two have measured it.
    explicit MarkerPlacer(double marker_m) : marker_m_(marker_m) {}

    std::vector<Finding> place(std::span<const Eye> eyes, double time_s);

private:
    struct View {
        const Eye* eye = nullptr;
        const Eye::Seen* seen = nullptr;
        std::array<glm::dvec2, 4> corners{};
        glm::dvec2 centre{0};
    };
    /// A running mean of squared misses, which starts from a quarter of a pixel.
    struct Error {
        double squares = 0.0625;
        double freedom = 1;

        void add(double more_squares, double more_freedom);
        double pixels() const { return std::sqrt(squares / freedom); }
    };

    /// Views whose rays meet.
    struct Agreement {
        std::vector<View> views;
        vision::Triangulation centre;
        double squares = 0;  ///< Of the misses, in pixels.
    };

    Finding place(int id, std::vector<View> views);
    core::Estimate place_alone(const View& view, double side_m) const;
    /// In a corner, or else in the centre.
    std::optional<vision::Triangulation> meet(std::span<const View> views, std::optional<std::size_t> corner) const;
    std::optional<Agreement> agree(std::vector<View> views) const;
    void measure(const Agreement& agreement, Finding& finding);

    double marker_m_;
    std::map<int, double> sides_m_;  ///< By id, as last measured.
    Error error_;
};

}  // namespace fieldloom::fusion
