// The child process in which the host tries a client module before loading it.
#include "fieldloom/live/trial.hpp"

int main(int argc, char** argv) {
    return fieldloom::live::serve_trial(argc, argv);
}
