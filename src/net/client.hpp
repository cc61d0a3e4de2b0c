#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace fieldloom::net {

/// Posts to one of our own servers over HTTPS, on a connection that it keeps and reopens. It trusts no authority
/// and uses no proxy: the server must hold the key that the pin names, and learns nothing before it has shown so.
class Client {
public:
    struct Answer {
        int status = 0;    ///< 0 if there was none.
        std::string body;  ///< Or why there was none.
        bool wrong_key = false;
    };

    /// `pin` is Identity::pin. A request gives up once `is_cancelled` says so. Throws core::BadInput.
    Client(const std::string& url, std::string_view pin, std::function<bool()> is_cancelled);
    ~Client();

    /// Waits for the answer, but only while bytes keep moving.
    Answer post(std::string_view body);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace fieldloom::net
