cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES CXX)

find_package(xesync REQUIRED)
add_executable(example main.cpp)
target_link_libraries(example PRIVATE xesync::xesync)
xesync_add_kernel(example rotate.cl DEFINES STRIDE=2)

add_executable(example_static main.cpp)
target_link_libraries(example_static PRIVATE xesync::static)
xesync_add_kernel(example_static rotate.cl DEFINES STRIDE=2)
