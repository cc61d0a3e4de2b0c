cmake_minimum_required(VERSION 3.25)
project(Offsets LANGUAGES CXX)

find_package(Fieldloom 0.2 REQUIRED)
find_library(SNDFILE sndfile REQUIRED)

add_executable(offsets offsets.cpp)
target_link_libraries(offsets PRIVATE Fieldloom::sync ${SNDFILE})
