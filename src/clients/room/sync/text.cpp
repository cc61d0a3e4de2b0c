#include "fieldloom/clients/room/sync/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace fieldloom::clients::room {
namespace {

/// Removes the leading digits of `text` and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

}  // namespace

bool natural_less(std::string_view left, std::string_view right) {
    const bool plain_less = left < right;
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    while (!left.empty() && !right.empty()) {
        if (is_digit(left.front()) && is_digit(right.front())) {
            const std::string_view a = take_number(left);
            const std::string_view b = take_number(right);
            if (a != b) return std::pair(a.size(), a) < std::pair(b.size(), b);
        } else if (left.front() != right.front()) {
            return left < right;
        } else {
            left.remove_prefix(1);
            right.remove_prefix(1);
        }
    }
    return left.empty() && right.empty() ? plain_less : left.empty();
}

std::string clock_text(double seconds, int decimals) {
    const auto per_second = static_cast<long long>(std::pow(10, decimals));
    const long long ticks = std::llround(std::abs(seconds) * static_cast<double>(per_second));
    const long long whole = ticks / per_second;
    std::string text = seconds < 0 && ticks > 0 ? "-" : "";
    text += whole >= 3600 ? fmt::format("{}:{:02}", whole / 3600, whole / 60 % 60) : fmt::format("{}", whole / 60);
    text += fmt::format(":{:02}", whole % 60);
    return decimals > 0 ? fmt::format("{}.{:0{}}", text, ticks % per_second, decimals) : text;
}

}  // namespace fieldloom::clients::room
