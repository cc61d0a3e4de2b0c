pkg_check_modules(OPENMPI REQUIRED IMPORTED_TARGET ompi-c)
fieldloom_layer(ranks_mpi USES core ranks PRIVATE PkgConfig::OPENMPI)
target_compile_definitions(fieldloom_ranks_mpi PRIVATE OMPI_SKIP_MPICXX)
fieldloom_module(mpi ranks_mpi)
