# The OBS plugin compiles the consumer's files by themselves, so those use only the C++ library and core/descriptor.hpp.
fieldloom_layer(bus USES core)
