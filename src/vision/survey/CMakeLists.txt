find_package(Ceres REQUIRED)
fieldloom_layer(survey USES core vision PRIVATE Ceres::ceres)
fieldloom_module(survey survey)
# Ceres's templates take half as long to compile like this, and a solve still takes a fraction of a second.
target_compile_options(fieldloom_survey PRIVATE -O1)
