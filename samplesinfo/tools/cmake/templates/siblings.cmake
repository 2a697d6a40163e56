# Adds to `libraries` the samples that this one links, which come before it in this file.
function(_samples_find_siblings)
  _samples_for_host(names ${sample_SIBLINGS})
  foreach(sibling IN LISTS names)
    if(sibling IN_LIST SAMPLES_SKIPPED)
      set(skip "it links ${sibling}, which is skipped" PARENT_SCOPE)
    elseif(DEFINED SAMPLES_TARGET_OF_${sibling})
      list(APPEND libraries ${SAMPLES_TARGET_OF_${sibling}})
    else()  # Libraries that link each other cannot both come first.
      list(APPEND libraries ${sibling})
    endif()
  endforeach()
  set(libraries "${libraries}" PARENT_SCOPE)
endfunction()

# Lets what is installed in the folder `programs`, or beside the libraries, find shared siblings.
function(_samples_find_siblings_when_installed target programs)
  if(DEFINED sample_SIBLINGS)
    cmake_path(ABSOLUTE_PATH programs BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
    file(RELATIVE_PATH to_libraries "${programs}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN "$ORIGIN/${to_libraries}")
  endif()
endfunction()
