# CPack runs this between staging the files and packing them, for what only Debian asks.

set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")

function(output_of variable)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${output}" PARENT_SCOPE)
endfunction()

# What its Debian package says that a user of libNAME.so.N must depend on.
function(dependency_for variable library)
  output_of(architecture dpkg-architecture --query DEB_HOST_MULTIARCH)
  output_of(owner dpkg-query --search "*/lib/${architecture}/${library}")
  string(REGEX REPLACE ": .*" "" package "${owner}")
  output_of(table dpkg-query --control-show "${package}" shlibs)
  string(REPLACE ".so." " " key "${library}")
  string(REPLACE "+" "[+]" key "${key}")
  if(NOT "\n${table}" MATCHES "\n${key} ([^\n]+)")
    message(FATAL_ERROR "The package '${package}' does not say how to depend on ${library}")
  endif()
  set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

# dpkg-shlibdeps sees only what is linked. What dlopen loads is named among the program's constants.
# libbabeltrace2 has its plugins in its own package.
output_of(constants readelf --string-dump=.rodata "${usr}/bin/tracelite")
string(REGEX MATCHALL "lib[-+_a-z0-9]+\\.so\\.[0-9]+" libraries "${constants}")
list(REMOVE_DUPLICATES libraries)
list(SORT libraries)
set(dependencies "")
foreach(library IN LISTS libraries)
  dependency_for(dependency ${library})
  list(APPEND dependencies "${dependency}")
endforeach()
list(JOIN dependencies ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

if(DEFINED ENV{DEBFULLNAME} AND DEFINED ENV{DEBEMAIL})
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
  set(signature "${CPACK_DEBIAN_PACKAGE_MAINTAINER}")
else()
  set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The tracelite project")
  set(signature "${CPACK_DEBIAN_PACKAGE_MAINTAINER} <>")
endif()

# The changelog is that of the package, which has no history but its making.
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
set(changelog "${usr}/share/doc/tracelite/changelog")
configure_file("${CMAKE_CURRENT_LIST_DIR}/changelog.in" "${changelog}" @ONLY NO_SOURCE_PERMISSIONS)

# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME "${usr}/share/zsh/site-functions" "${usr}/share/zsh/vendor-completions")
execute_process(COMMAND gzip -9 --no-name "${usr}/share/man/man1/tracelite.1" "${changelog}"
                COMMAND_ERROR_IS_FATAL ANY)
configure_file("${CMAKE_CURRENT_LIST_DIR}/lintian-overrides"
               "${usr}/share/lintian/overrides/tracelite" COPYONLY NO_SOURCE_PERMISSIONS)
