#include <algorithm>
#include <cmath>

#include "fieldloom/media/video_colour.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fieldloom/media/video_light.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fieldloom::media::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int table_steps = 10240;
constexpr float headroom = 1.25F;  // Cameras record above nominal white.
constexpr float white_nits = 203;
constexpr float peak = 1000 / white_nits;
constexpr float knee = 0.5F;

/// Chroma samples converted at a time. Their copies on the stack spare the kernel a ragged end.
constexpr int block = 64;

using Lanes = hn::CappedTag<float, 16>;
using Floats = hn::Vec<Lanes>;

HWY_INLINE Floats all(float value) {
    return hn::Set(Lanes(), value);
}

HWY_INLINE Floats weigh(std::array<float, 3> weights, Floats red, Floats green, Floats blue) {
    return hn::MulAdd(all(weights[0]), red, hn::MulAdd(all(weights[1]), green, hn::Mul(all(weights[2]), blue)));
}

HWY_INLINE Floats light_for(const std::vector<float>& table, Floats signal) {
    const Floats step = hn::Mul(hn::Clamp(signal, all(0), all(headroom)), all(table_steps / headroom));
    return hn::GatherIndex(Lanes(), table.data(), hn::NearestInt(step));
}

// A power as a polynomial in the fourth root, from its first degree up, costs far less than a gather. These are
// least-squares fits; the first is good to a quarter of an 8-bit level.
using Power = std::array<float, 5>;
constexpr Power to_display{0.07325F, 1.56230F, -1.31786F, 1.00383F, -0.32198F};  // 1 / 2.4
constexpr Power hlg_system{1.67532F, -1.88080F, 2.26223F, -1.37903F, 0.32355F};  // 1.2 - 1

HWY_INLINE Floats raise(Floats base, const Power& power) {
    const Floats root = hn::Sqrt(hn::Sqrt(base));
    Floats sum = all(power.back());
    for (int degree = 3; degree >= 0; --degree) sum = hn::MulAdd(sum, root, all(power[degree]));
    return hn::Mul(sum, root);
}

/// From the source's R'G'B' to BT.709's.
HWY_INLINE void regrade(const LightConverter::Tables& tables, Floats& red, Floats& green, Floats& blue) {
    const Floats r = light_for(tables.light, red);
    const Floats g = light_for(tables.light, green);
    const Floats b = light_for(tables.light, blue);
    red = weigh(tables.to_bt709[0], r, g, b);
    green = weigh(tables.to_bt709[1], r, g, b);
    blue = weigh(tables.to_bt709[2], r, g, b);

    Floats gain = all(1);
    if (tables.from.transfer == Transfer::hlg) {
        gain = hn::Mul(all(peak), raise(weigh({0.2627F, 0.6780F, 0.0593F}, r, g, b), hlg_system));
    }
    if (tables.from.transfer != Transfer::sdr) {
        // The hyperbola leaves the knee with slope 1 and reaches 1 at the peak.
        constexpr float bend = 1 / (1 - knee) - 1 / (peak - knee);
        const Floats brightest = hn::Max(hn::Mul(gain, hn::Max(red, hn::Max(green, blue))), all(knee));
        const Floats excess = hn::Sub(hn::Min(brightest, all(peak)), all(knee));
        const Floats divisor = hn::MulAdd(excess, all(bend), all(1));
        gain = hn::Mul(gain, hn::Div(hn::MulAdd(all(knee), divisor, excess), hn::Mul(divisor, brightest)));
    }
    for (Floats* channel : {&red, &green, &blue}) {
        *channel = raise(hn::Clamp(hn::Mul(*channel, gain), all(0), all(1)), to_display);
    }
}

void convert_rows(const LightConverter::Tables& tables, const RowPair<std::uint16_t>& rows) {
    constexpr LumaWeights to;
    const LumaWeights from = tables.from.matrix;
    const Lanes lanes;
    // Planes 0 to 3 are the four luma samples that share the chroma in planes 4 and 5.
    std::array<std::array<float, block>, 6> planes{};
    for (int first = 0; first < rows.width / 2; first += block) {
        const int count = std::min(block, rows.width / 2 - first);
        for (int x = 0; x < count; ++x) {
            for (int corner = 0; corner < 4; ++corner) {
                const int code = rows.luma[corner / 2][2 * (first + x) + corner % 2];
                planes[corner][x] = (code - 64) * (1.0F / 876);
            }
            planes[4][x] = (rows.cb[first + x] - 512) * (1.0F / 896);
            planes[5][x] = (rows.cr[first + x] - 512) * (1.0F / 896);
        }
        for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(lanes))) {
            const Floats blue_lift = hn::Mul(hn::LoadU(lanes, &planes[4][x]), all(2 * (1 - from.blue)));
            const Floats red_lift = hn::Mul(hn::LoadU(lanes, &planes[5][x]), all(2 * (1 - from.red)));
            const Floats green_lift =
                hn::MulAdd(red_lift, all(-from.red / from.green()), hn::Mul(blue_lift, all(-from.blue / from.green())));
            Floats blue_sum = all(0);
            Floats red_sum = all(0);
            for (int corner = 0; corner < 4; ++corner) {
                Floats luma = hn::LoadU(lanes, &planes[corner][x]);
                Floats red = hn::Add(luma, red_lift);
                Floats green = hn::Add(luma, green_lift);
                Floats blue = hn::Add(luma, blue_lift);
                regrade(tables, red, green, blue);
                luma = weigh({to.red, to.green(), to.blue}, red, green, blue);
                blue_sum = hn::Add(blue_sum, hn::Sub(blue, luma));
                red_sum = hn::Add(red_sum, hn::Sub(red, luma));
                hn::StoreU(hn::MulAdd(luma, all(219), all(16.5F)), lanes, &planes[corner][x]);
            }
            hn::StoreU(hn::MulAdd(blue_sum, all(224 / (8 * (1 - to.blue))), all(128.5F)), lanes, &planes[4][x]);
            hn::StoreU(hn::MulAdd(red_sum, all(224 / (8 * (1 - to.red))), all(128.5F)), lanes, &planes[5][x]);
        }
        const std::array outs{rows.luma_out[0], rows.luma_out[1], rows.chroma_out};
        for (int row = 0; row < 3; ++row) {
            std::uint8_t* out = outs[row] + 2 * first;
            for (int x = 0; x < count; ++x) {
                out[2 * x] = static_cast<std::uint8_t>(planes[2 * row][x]);
                out[2 * x + 1] = static_cast<std::uint8_t>(planes[2 * row + 1][x]);
            }
        }
    }
}

}  // namespace fieldloom::media::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fieldloom::media {
namespace {

using HWY_NAMESPACE::headroom;
using HWY_NAMESPACE::table_steps;
using HWY_NAMESPACE::white_nits;

HWY_EXPORT(convert_rows);

/// BT.2100's curves: scene light for HLG, and display light, with reference white at 1, for the others.
double light_of(Transfer transfer, double signal) {
    if (transfer == Transfer::sdr) return std::pow(signal, 2.4);
    if (transfer == Transfer::hlg) {
        return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    }
    const double root = std::pow(signal, 1 / 78.84375);
    const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
    return std::pow(ratio, 1 / 0.1593017578125) * 10000 / white_nits;
}

std::array<std::array<float, 3>, 3> to_bt709(Gamut from) {
    if (from == Gamut::bt709) return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    if (from == Gamut::display_p3) {
        return {{{1.224940F, -0.224940F, 0}, {-0.042057F, 1.042057F, 0}, {-0.019638F, -0.078636F, 1.098274F}}};
    }
    return {{{1.660491F, -0.587641F, -0.072850F},
             {-0.124550F, 1.132900F, -0.008349F},
             {-0.018151F, -0.100579F, 1.118730F}}};
}

}  // namespace

LightConverter::LightConverter(const VideoColour& from) : tables_{.from = from, .to_bt709 = to_bt709(from.gamut)} {
    for (int step = 0; step <= table_steps; ++step) {
        tables_.light.push_back(static_cast<float>(light_of(from.transfer, headroom * step / table_steps)));
    }
}

void LightConverter::convert(const RowPair<std::uint16_t>& rows) const {
    HWY_DYNAMIC_DISPATCH(convert_rows)(tables_, rows);
}

}  // namespace fieldloom::media
#endif
