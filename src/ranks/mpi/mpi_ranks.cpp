// MPI's default error handler ends the whole job with a message, so no call's result needs a look.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "fieldloom/ranks/ranks.hpp"

namespace fieldloom::ranks {
namespace {

class MpiRanks final : public Ranks {
public:
    MpiRanks() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
        MPI_Comm_size(MPI_COMM_WORLD, &count_);
        MPI_Comm_rank(MPI_COMM_WORLD, &own_);
    }

    int count() const override { return count_; }
    int own() const override { return own_; }

    void send(int to, std::string_view message) override {
        MPI_Send(message.data(), static_cast<int>(message.size()), MPI_BYTE, to, 0, MPI_COMM_WORLD);
    }

    std::string receive(int from) override {
        using std::chrono::microseconds;
        MPI_Status status;
        // MPI_Probe would spin, and take a core from the threads of a rank on the same machine.
        for (microseconds pause(10);; pause = std::min(2 * pause, microseconds(1000))) {
            int arrived = 0;
            MPI_Iprobe(from, 0, MPI_COMM_WORLD, &arrived, &status);
            if (arrived != 0) break;
            std::this_thread::sleep_for(pause);
        }
        int bytes = 0;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        std::string message(static_cast<std::size_t>(bytes), '\0');
        MPI_Recv(message.data(), bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return message;
    }

    void finish() override { MPI_Finalize(); }

private:
    int count_ = 1;
    int own_ = 0;
};

}  // namespace
}  // namespace fieldloom::ranks

fieldloom::ranks::Ranks* fieldloom_join_ranks() {
    return new fieldloom::ranks::MpiRanks;
}
