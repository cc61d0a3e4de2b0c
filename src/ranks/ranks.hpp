#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace fieldloom::ranks {

/// The processes that `mpirun` started for one command, and messages between them. One thread at a time.
/// Messages from one rank to another arrive in order. A process that ends before finish() makes mpirun end them all.
class Ranks {
public:
    virtual ~Ranks() = default;

    virtual int count() const = 0;
    /// From 0, which leads.
    virtual int own() const = 0;

    /// Both may wait for the other side. A message has under 2 GiB.
    virtual void send(int to, std::string_view message) = 0;
    virtual std::string receive(int from) = 0;

    /// Waits for every rank to get here.
    virtual void finish() = 0;
};

/// Null unless OpenMPI's launcher started this process and at least one more. Only then is MPI loaded.
/// Call it once. Throws core::Failure.
std::unique_ptr<Ranks> join();

}  // namespace fieldloom::ranks

/// The entry point of the module that holds MPI.
extern "C" [[gnu::visibility("default")]] fieldloom::ranks::Ranks* fieldloom_join_ranks();
