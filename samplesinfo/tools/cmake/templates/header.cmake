{mark} Edit the descriptors and run that again.
{choice}
#
#   cmake -B build && cmake --build build --config Release && ctest --test-dir build -C Release
#
# -DCMAKE_CUDA_ARCHITECTURES=90 builds for that SM alone, and ctest -LE display needs no screen.
#
# The samples are at the end of this file, one cuda_sample() each. All that comes before them only
# fits them to your compiler and libraries, and you can skip it.
#
# CMake of your own goes in samples-extra.cmake beside this file. That is read after the samples,
# so it can change their targets or add more. Or add_subdirectory() this folder to your project.
