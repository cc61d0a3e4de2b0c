fieldloom_layer(ranks USES core)
add_subdirectory(mpi)
