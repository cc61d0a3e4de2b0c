#include "fieldloom/optics/primitives.hpp"

namespace fieldloom::optics {
namespace {

/// Turns line[1] to line[count] into coefficients, and fills the one before and the one after. With no curvature at
/// the ends, the outer coefficients equal their samples and the rest solve (c[i−1] + 4 c[i] + c[i+1]) / 6 = sample[i].
void fit_line(std::vector<double>& line, std::vector<double>& ratios) {
    const std::size_t count = line.size() - 2;
    ratios[1] = 0;
    for (std::size_t i = 2; i < count; ++i) {
        ratios[i] = 1 / (4 - ratios[i - 1]);
        line[i] = (6 * line[i] - line[i - 1]) * ratios[i];
    }
    for (std::size_t i = count - 1; i >= 2; --i) line[i] -= ratios[i] * line[i + 1];
    line[0] = 2 * line[1] - line[2];
    line[count + 1] = 2 * line[count] - line[count - 1];
}

}  // namespace

std::vector<double> spline_coefficients(const IndexGrid& grid) {
    std::vector<double> values(grid.values.begin(), grid.values.end());
    for (double& value : values) value -= 1;
    std::size_t stride = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const auto count = static_cast<std::size_t>(grid.extent[axis]);
        if (count == 1) continue;
        const std::size_t blocks = values.size() / (count * stride);
        std::vector<double> fitted(blocks * (count + 2) * stride);
        std::vector<double> line(count + 2);
        std::vector<double> ratios(count + 2);
        for (std::size_t block = 0; block < blocks; ++block) {
            for (std::size_t within = 0; within < stride; ++within) {
                for (std::size_t i = 0; i < count; ++i) line[i + 1] = values[(block * count + i) * stride + within];
                fit_line(line, ratios);
                for (std::size_t i = 0; i < count + 2; ++i)
                    fitted[(block * (count + 2) + i) * stride + within] = line[i];
            }
        }
        values = std::move(fitted);
        stride *= count + 2;
    }
    return values;
}

}  // namespace fieldloom::optics
