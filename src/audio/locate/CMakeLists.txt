fieldloom_layer(locate USES core space audio)
target_compile_options(fieldloom_locate PRIVATE -O3 -fno-trapping-math -fopenmp-simd)
