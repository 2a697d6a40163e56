"""What each of a descriptor's `required_dependencies` takes to build."""

import re

# Headers to find, and libraries to link. One that ends in @SYSTEM is for that system only.
_FILES = {
    "CUBLAS": "cublas",
    "CUFFT": "cufft",
    "CURAND": "curand",
    "CUSOLVER": "cusolver",
    "CUSPARSE": "cusparse",
    "CUVID": "nvcuvid",
    "DIRECTX": "d3d11 dxgi d3dcompiler",
    "DIRECTX12": "d3d12 dxgi d3dcompiler",
    "EGL": "EGL/egl.h EGL",
    "EGLOUTPUT": "EGL/egl.h xf86drm.h EGL drm",
    "EGLSYNC": "EGL/egl.h EGL",
    "FREEIMAGE": "FreeImage.h freeimage",
    "GL": "GL/gl.h@linux GL/glu.h@linux GL freeglut@windows glew64@windows",
    "GLES": "GLES3/gl31.h GLESv2 EGL",
    "NPP": "nppc",
    "NVGRAPH": "nvgraph",
    "NVJPEG": "nvjpeg",
    "NVMEDIA": "nvmedia_core.h nvmedia",
    "NVRTC": "nvrtc",
    "NVSCI": "nvscibuf.h nvscibuf nvscisync",
    "SCREEN": "screen/screen.h screen",
    "VULKAN": "vulkan/vulkan.h GLFW/glfw3.h vulkan glfw",
    "X11": "X11/Xlib.h@linux X11@linux",
}
_CMAKE_PACKAGES = {"MPI": "MPI", "OPENMP": "OpenMP"}
_OPEN_A_WINDOW = {"DIRECTX", "DIRECTX12", "EGLOUTPUT", "GL", "GLES", "SCREEN", "VULKAN", "X11"}
_NEED_NOTHING_INSTALLED = re.compile(
    r"CALLBACK | CDP | CPP\d+ | FP16 | IPC | M[BD]CG | ONLY-64-BIT | STREAM-PRIORITIES | UVM",
    re.VERBOSE,
)


class Needs:
    """What to find and link for some dependencies, and those of them that are `unknown`."""

    def __init__(self, dependencies: list[str]) -> None:
        keys = [dependency.upper() for dependency in dependencies]
        files = [item for key in keys for item in _FILES.get(key, "").split()]
        self.headers = [item for item in files if item.partition("@")[0].endswith(".h")]
        self.libraries = [item for item in files if not item.partition("@")[0].endswith(".h")]
        self.packages = [_CMAKE_PACKAGES[key] for key in keys if key in _CMAKE_PACKAGES]
        self.labels = ["display"] if _OPEN_A_WINDOW.intersection(keys) else []
        self.unknown = [each for each in dependencies if not _is_known(each.upper())]


def _is_known(key: str) -> bool:
    return key in _FILES or key in _CMAKE_PACKAGES or bool(_NEED_NOTHING_INSTALLED.fullmatch(key))
