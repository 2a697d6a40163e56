# Builds the sample's own static libraries, which STATIC gives as SOURCE@NAME, and links them.
function(_samples_add_static_libraries target)
  foreach(item IN LISTS sample_STATIC)
    string(REGEX MATCH "^(.*)@(.*)$" _ "${item}")
    set(name ${CMAKE_MATCH_2})
    set(library ${target}..${name})
    _samples_paths(source "${CMAKE_MATCH_1}")
    if(NOT TARGET ${library})
      add_library(${library} STATIC)
      set(sample_DEVICE_LINK OFF)  # The program does that.
      _samples_configure(${library})
      set_target_properties(${library} PROPERTIES
        OUTPUT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY lib/${target})
      target_link_libraries(${target} PRIVATE ${library})
    endif()
    target_sources(${library} PRIVATE "${source}")
  endforeach()
endfunction()
