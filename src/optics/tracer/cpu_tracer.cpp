#include "fieldloom/optics/tracer/cpu_tracer.hpp"
