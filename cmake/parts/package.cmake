# The Debian package: `make package`.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tacho project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "tacho counts events, works out metrics and records profiles. It takes
perf's command lines and perf.data files. The package also has libtacho and its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE
  GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/packaging/debian-layout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY >=)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)

# dpkg-shlibdeps cannot see the libraries that are loaded on first need.
pkg_check_modules(CAPSTONE QUIET capstone)
string(REGEX MATCH "^[0-9]+" capstone_major "${CAPSTONE_VERSION}")
find_library(ZYDIS_LIBRARY Zydis)
get_filename_component(zydis_file "${ZYDIS_LIBRARY}" REALPATH)
string(REGEX REPLACE ".*\\.so\\.([0-9]+\\.[0-9]+).*" "\\1" zydis_version "${zydis_file}")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libzydis${zydis_version}, libbpf1, libcapstone${capstone_major}, libpfm4, \
libarchive13 | libarchive13t64, libdebuginfod1 | libdebuginfod1t64, libdeflate0")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, git")
include(CPack)
