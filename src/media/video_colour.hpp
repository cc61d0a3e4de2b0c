#pragma once

#include <array>
#include <cstdint>
#include <vector>

struct AVFrame;

namespace fieldloom::media {

/// The shares of red and blue in luma, which fix a Y'CbCr matrix.
struct LumaWeights {
    float red = 0.2126F;
    float blue = 0.0722F;

    float green() const { return 1 - red - blue; }
    bool operator==(const LumaWeights&) const = default;
};

enum class Transfer { sdr, hlg, pq };
enum class Gamut { bt709, bt2020, display_p3 };

/// What a frame's numbers mean. The default is the program's: BT.709 in limited range.
struct VideoColour {
    LumaWeights matrix;
    Transfer transfer = Transfer::sdr;
    Gamut gamut = Gamut::bt709;
    bool full_range = false;
    bool rgb = false;  ///< It has no matrix yet, and gets BT.709's.

    /// From the frame's tags. Where it has none, as players guess: BT.601 up to standard definition, else BT.709.
    static VideoColour of(const AVFrame& frame);

    /// Whether the way to BT.709 leads through linear light, rather than through a matrix alone.
    bool needs_light() const { return transfer != Transfer::sdr || gamut != Gamut::bt709; }
    bool operator==(const VideoColour&) const = default;
};

/// Two rows of luma and the row of chroma that they share: planar going in, interleaved coming out.
template <class Sample>
struct RowPair {
    std::array<const Sample*, 2> luma{};
    const Sample* cb = nullptr;
    const Sample* cr = nullptr;
    std::array<std::uint8_t*, 2> luma_out{};
    std::uint8_t* chroma_out = nullptr;
    int width = 0;  ///< Of luma. Even.
};

/// Takes 8-bit limited-range rows from one matrix to BT.709's. Rows that are in it already keep their values.
void change_matrix(LumaWeights from, const RowPair<std::uint8_t>& rows);

/// Takes 10-bit limited-range rows through linear light to 8-bit BT.709 for a BT.1886 display.
///
/// HLG is shown as on BT.2100's 1,000 cd/m² display, and BT.2408's reference white of 203 cd/m² is 1. Light up to
/// half of that is kept, and the rest, up to 1,000 cd/m², rolls off along a hyperbola that scales red, green and
/// blue alike, so hue holds. The curve heeds no metadata: cameras that see one scene must match across a cut.
class LightConverter {
public:
    explicit LightConverter(const VideoColour& from);

    /// Any thread may call.
    void convert(const RowPair<std::uint16_t>& rows) const;

    struct Tables {
        VideoColour from;
        std::array<std::array<float, 3>, 3> to_bt709{};
        std::vector<float> light;  ///< By signal.
    };

private:
    Tables tables_;
};

}  // namespace fieldloom::media
