cmake_minimum_required(VERSION 3.25)
project(Bending LANGUAGES CXX)

find_package(Fieldloom 0.2 REQUIRED)

add_executable(bending bending.cpp)
target_link_libraries(bending PRIVATE Fieldloom::optics)
