#include <gtest/gtest.h>

#include <cmath>

#include "fieldloom/optics/world.hpp"

namespace fieldloom::optics {
namespace {

std::string fault_with(std::vector<Medium> media) {
    for (std::size_t i = 0; i < media.size(); ++i) media[i].id = std::string(1, static_cast<char>('a' + i));
    return find_fault({.media = std::move(media)}).value_or(WorldFault{}).message;
}

TEST(WorldFaults, SolidsMayTouchButNotOverlap) {
    const auto grid = std::make_shared<IndexGrid>(IndexGrid{glm::ivec3(1), {1.5F}});
    const Medium block{.kind = MediumKind::volume, .size = glm::dvec3(2), .grid = grid};
    const Medium rod{.kind = MediumKind::grin_rod, .length = 8, .axis = {1, -1, 0}};
    const double diagonal = std::sqrt(0.5);
    // How far along the diagonal of X and Y the second touches the first. Their boxes overlap well before.
    for (auto [first, second, apart] : {std::tuple(Medium{}, Medium{.radius = 2}, 3.0),
                                        {block, Medium{}, 1 + std::sqrt(2)},
                                        {rod, Medium{}, 2},
                                        {rod, rod, 2},
                                        {block, rod, 1 + std::sqrt(2)}}) {
        second.center = apart * glm::dvec3(diagonal, diagonal, 0);
        EXPECT_EQ(fault_with({first, second}), "");
        second.center *= 0.999;
        EXPECT_TRUE(fault_with({first, second}).starts_with("'b' overlaps 'a'")) << apart;
    }
    EXPECT_NE(fault_with({{.radius = 5}, {}}), "");
}

TEST(WorldFaults, OnlyEigenmodesLieOverOtherMedia) {
    const Medium field{.kind = MediumKind::eigenmode};
    EXPECT_EQ(fault_with({field, field, {}}), "");
    EXPECT_TRUE(fault_with({{.kind = MediumKind::kerr}, {.center = {50, 0, 0}}}).starts_with("'b' overlaps 'a'"));
    EXPECT_TRUE(fault_with({field, {.kind = MediumKind::ellis}}).starts_with("'b' overlaps 'a'"));
    EXPECT_TRUE(find_fault({.media = {{.kind = MediumKind::kerr}}, .portals = {{.b = {.center = {9, 0, 0}}}}}));
    EXPECT_TRUE(find_fault({.portals = {{.b = {.center = {1, 0, 0}}}}}));
}

TEST(WorldFaults, AMediumMustBePossible) {
    EXPECT_NE(fault_with({{.kind = MediumKind::kerr, .spin = 1.001}}), "");
    EXPECT_NE(fault_with({{.kind = MediumKind::grin_rod, .gradient = 1}}), "");
    EXPECT_NE(fault_with({{.kind = MediumKind::power_law, .delta = -1}}), "");
    const auto grid = std::make_shared<IndexGrid>(IndexGrid{{2, 1, 1}, {1, NAN}});
    EXPECT_NE(fault_with({{.kind = MediumKind::volume, .grid = grid}}), "");
    EXPECT_NE(fault_with(std::vector<Medium>(most_eigenmodes + 1, {.kind = MediumKind::eigenmode})), "");
}

}  // namespace
}  // namespace fieldloom::optics
