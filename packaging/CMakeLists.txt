# What an installed Fieldloom has besides the program, and the packages that `./run package` makes of it all.
find_package(Python3 REQUIRED)

set(manual ${PROJECT_BINARY_DIR}/manual)
get_property(modules GLOBAL PROPERTY FIELDLOOM_MODULES)
file(GLOB generator CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/manual/*.py)
add_custom_command(OUTPUT ${manual}/commands.md
    COMMAND Python3::Interpreter -B -m tools.manual $<TARGET_FILE:fieldloom> ${manual}
    DEPENDS fieldloom ${modules} ${generator}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Writing the man page and the completions"
    VERBATIM)
add_custom_target(manual_files ALL DEPENDS ${manual}/commands.md)
add_dependencies(program manual_files)
install(FILES ${manual}/fieldloom.1.gz DESTINATION share/man/man1)
install(FILES ${manual}/fieldloom.bash DESTINATION share/bash-completion/completions RENAME fieldloom)
install(FILES ${manual}/fieldloom.zsh DESTINATION share/zsh/vendor-completions RENAME _fieldloom)
install(FILES ${manual}/fieldloom.fish DESTINATION share/fish/vendor_completions.d)

install(FILES fieldloom.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES fieldloom.desktop DESTINATION share/applications)
fieldloom_ship(../examples share/fieldloom/examples WITH_SOURCES)
install(FILES copyright ../LICENSE ../README.md ../CHANGELOG.md DESTINATION share/doc/fieldloom)
install(DIRECTORY ../docs DESTINATION share/doc/fieldloom)
# The manual's links expect the examples beside it.
file(CREATE_LINK ../../fieldloom/examples ${CMAKE_CURRENT_BINARY_DIR}/examples SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/examples DESTINATION share/doc/fieldloom)
# The notices of what is compiled in, as Debian keeps them.
foreach(library glslang-dev spirv-tools libvulkan-dev libceres-dev libeigen3-dev libglm-dev
        nlohmann-json3-dev libboost-dev libhwy-dev libsimde-dev)
    file(REAL_PATH /usr/share/doc/${library}/copyright notice)
    install(FILES ${notice} DESTINATION share/doc/fieldloom/licences RENAME ${library} OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)  # In this order, for list_depends.cmake.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/list_depends.cmake)
set(CPACK_PACKAGE_NAME fieldloom)
set(CPACK_PACKAGE_FILE_NAME fieldloom-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Fieldloom project")
set(CPACK_PACKAGE_DESCRIPTION
"Fieldloom turns devices that each run on their own clock into drift-free stems,
a mix and a program video, as files or live in OBS. It also draws pictures along
curved rays, and hosts clients whose C++ and shaders reload while they run.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps finds the linked libraries. These are opened at run time.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libvulkan1, mesa-vulkan-drivers | vulkan-icd, fonts-inter, fonts-dejavu-core, faust-common")
# For live devices, and for `watch`.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pipewire, wireplumber, g++, cmake, ninja-build, libglm-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "obs-studio, openmpi-bin, libfmt-dev, libtbb-dev, libhwy-dev, libfftw3-dev")
include(CPack)
