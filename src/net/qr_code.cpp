#include "fieldloom/net/qr_code.hpp"

#include <fmt/core.h>
#include <qrencode.h>

#include <array>
#include <memory>

#include "fieldloom/core/error.hpp"

namespace fieldloom::net {
namespace {

/// A code within its blank margin.
class Modules {
public:
    explicit Modules(const std::string& text)
        : code_(QRcode_encodeString(text.c_str(), 0, QR_ECLEVEL_L, QR_MODE_8, 1), QRcode_free) {
        if (!code_) throw core::Failure("the address does not fit in a QR code");
    }

    int side() const { return code_->width + 2 * margin; }

    bool is_dark(int x, int y) const {
        x -= margin;
        y -= margin;
        const int width = code_->width;
        return x >= 0 && y >= 0 && x < width && y < width && (code_->data[y * width + x] & 1) != 0;
    }

private:
    static constexpr int margin = 4;

    std::unique_ptr<QRcode, void (*)(QRcode*)> code_;
};

}  // namespace

std::string qr_code_for_terminal(const std::string& text) {
    constexpr std::array blocks{" ", "▀", "▄", "█"};
    const Modules modules(text);
    std::string lines;
    for (int y = 0; y < modules.side(); y += 2) {
        lines += y == 0 ? "\033[30;107m" : "\n\033[30;107m";
        for (int x = 0; x < modules.side(); ++x) lines += blocks[modules.is_dark(x, y) + 2 * modules.is_dark(x, y + 1)];
        lines += "\033[0m";
    }
    return lines;
}

std::string qr_code_svg(const std::string& text) {
    const Modules modules(text);
    std::string path;
    for (int y = 0; y < modules.side(); ++y) {
        for (int x = 0; x < modules.side(); ++x) {
            if (modules.is_dark(x, y)) path += fmt::format("M{} {}h1v1h-1z", x, y);
        }
    }
    return fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {0}" shape-rendering="crispEdges">)"
                       R"(<rect width="{0}" height="{0}" fill="#fff"/><path d="{1}"/></svg>)",
                       modules.side(), path);
}

}  // namespace fieldloom::net
