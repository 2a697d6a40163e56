# Compiles the PTX source to NAME64.ptx and NAME64.fatbin. The program looks for those in the folder
# that it runs in, so it gets one in the build folder, with a link to each file of the sample's own.
function(_samples_add_device_code target)
  if(NOT DEFINED sample_PTX)
    return()
  endif()
  _samples_paths(source "${sample_PTX}")
  cmake_path(GET sample_PTX STEM LAST_ONLY name)
  cmake_path(GET source STEM LAST_ONLY source_name)
  set(run "${CMAKE_CURRENT_BINARY_DIR}/run/${target}")
  set(kept "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}..kept")
  file(MAKE_DIRECTORY "${run}" "${kept}")
  set(sample_SEPARABLE OFF)
  set(sample_LTO OFF)

  # CMake can ask for a fatbin only from 3.27 on, but nvcc makes one on its way to an object file.
  add_library(${target}..fatbin OBJECT "${source}")
  _samples_configure(${target}..fatbin)
  target_compile_options(${target}..fatbin PRIVATE --keep "--keep-dir=${kept}")
  if(architectures MATCHES "^[0-9]+[af]?")
    set(architectures ${CMAKE_MATCH_0}-virtual)
  endif()
  add_library(${target}..ptx OBJECT "${source}")
  _samples_configure(${target}..ptx)
  set_target_properties(${target}..ptx PROPERTIES CUDA_PTX_COMPILATION ON)
  set_target_properties(${target}..fatbin ${target}..ptx PROPERTIES
    CUDA_COMPILER_LAUNCHER ""  # A compiler cache would bring back the object file alone.
    INTERPROCEDURAL_OPTIMIZATION OFF)

  set(copy "${CMAKE_COMMAND}" -E copy_if_different)
  add_custom_target(${target}..device-code
    COMMAND ${copy} "$<TARGET_OBJECTS:${target}..ptx>" "${run}/${name}64.ptx"
    COMMAND ${copy} "${kept}/${source_name}.fatbin" "${run}/${name}64.fatbin"
    VERBATIM)
  add_dependencies(${target}..device-code ${target}..fatbin ${target}..ptx)
  add_dependencies(${target} ${target}..device-code)
  if(SAMPLES_INSTALL)
    install(FILES "${run}/${name}64.ptx" "${run}/${name}64.fatbin"
      DESTINATION "${CMAKE_INSTALL_DATADIR}/${target}")
  endif()

  file(GLOB entries RELATIVE "${folder}" "${folder}/*")
  list(REMOVE_ITEM entries ${name}64.ptx ${name}64.fatbin)  # Another build may have left them.
  foreach(entry IN LISTS entries)
    cmake_path(APPEND folder "${entry}" OUTPUT_VARIABLE path)
    cmake_path(IS_PREFIX path "${run}" NORMALIZE holds_the_build)
    if(holds_the_build OR NOT EXISTS "${path}")
      continue()
    elseif(CMAKE_HOST_WIN32)  # There, a link takes special rights.
      file(COPY "${path}" DESTINATION "${run}")
    else()
      file(CREATE_LINK "${path}" "${run}/${entry}" SYMBOLIC)
    endif()
  endforeach()
  set(folder "${run}" PARENT_SCOPE)
endfunction()
