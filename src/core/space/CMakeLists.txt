find_package(Eigen3 REQUIRED NO_MODULE)
fieldloom_layer(space USES core toml PUBLIC glm::glm PRIVATE Eigen3::Eigen)
