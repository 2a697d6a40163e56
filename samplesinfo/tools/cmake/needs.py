"""What each of a descriptor's `required_dependencies` takes to build."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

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


@dataclass
class Needs:
    packages: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    has_display: bool = False


def needs_of(dependencies: Iterable[str]) -> Needs:
    needs = Needs()
    for dependency in dependencies:
        key = dependency.upper()
        needs.has_display |= key in _OPEN_A_WINDOW
        if key in _CMAKE_PACKAGES:
            needs.packages.append(_CMAKE_PACKAGES[key])
        elif key in _FILES:
            for item in _FILES[key].split():
                is_header = item.partition("@")[0].endswith(".h")
                (needs.headers if is_header else needs.libraries).append(item)
        elif not _NEED_NOTHING_INSTALLED.fullmatch(key):
            needs.unknown.append(dependency)
    return needs
