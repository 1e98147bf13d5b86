# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(linker_folder ${CMAKE_INSTALL_LIBEXECDIR}/piggy)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Piggy)
set(staged ${PROJECT_BINARY_DIR}/packaging)
file(MAKE_DIRECTORY ${staged})

function(piggy_install_link name folder target)
  file(RELATIVE_PATH program /${folder} /${target})
  file(MAKE_DIRECTORY ${staged}/${folder})
  file(CREATE_LINK ${program} ${staged}/${folder}/${name} SYMBOLIC)
  install(FILES ${staged}/${folder}/${name} DESTINATION ${folder})
endfunction()

function(piggy_install_alias name folder)
  piggy_install_link(${name} ${folder} ${CMAKE_INSTALL_BINDIR}/piggy)
endfunction()

install(TARGETS piggy)
foreach(name IN ITEMS ld.piggy piggy-ld piggy-mkimage piggy-objcopy)
  piggy_install_alias(${name} ${CMAKE_INSTALL_BINDIR})
endforeach()
foreach(name IN LISTS PIGGY_LINKER_NAMES)
  piggy_install_alias(${name} ${linker_folder})
endforeach()
# gcc -B finds headers here too. In the host's include folder, a cross compiler could not use them.
install(DIRECTORY include DESTINATION ${linker_folder})
install(DIRECTORY share/ DESTINATION ${CMAKE_INSTALL_DATADIR}/piggy USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)
piggy_install_link(piggy-kernel-hook ${CMAKE_INSTALL_BINDIR}
  ${CMAKE_INSTALL_DATADIR}/piggy/debian/piggy-kernel-hook)

install(PROGRAMS packaging/buildroot-post-image DESTINATION ${CMAKE_INSTALL_DATADIR}/piggy)
install(FILES packaging/piggy.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completion.bash RENAME piggy
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS)

configure_package_config_file(packaging/PiggyConfig.cmake.in ${staged}/PiggyConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_BINDIR linker_folder)
write_basic_package_version_file(${staged}/PiggyConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${staged}/PiggyConfig.cmake ${staged}/PiggyConfigVersion.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Piggy project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ARM code from object files to a bootable image")
set(CPACK_PACKAGE_DESCRIPTION
  "A linker with an overlay manager, flat images, compression, a self-decompressing\n\
zImage, and U-Boot's uImage and FIT.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS device-tree-compiler)
if(NOT PIGGY_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_STRIP_FILES ON)
include(CPack)
