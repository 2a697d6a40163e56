"""Small pieces of build files, and the command that moves them to CUDA 13."""

MOVE = "bump-arch --build-files --toolkit 13.0"
CMAKE = "set(CMAKE_CUDA_ARCHITECTURES {})\n".format
APPEND = "list(APPEND CMAKE_CUDA_ARCHITECTURES {})\n".format
PTX = "G += -gencode arch=compute_{0},code=compute_{0}\n".format
CODE = "G += -gencode arch=compute_{0},code=sm_{0}\n".format
