// Arrays, textures and surfaces in a window. An array's first and last bytes are recorded as untimed copies, so a
// replay restores and checks them as it does any upload and download.
#pragma once

#include "recorder/preload/window/window.h"

namespace gpurr::inline recorder {

// When the window opens or resumes, and when it closes, with the GPU idle.
void saveArraysAndTextures(Process& process, Window& window);
void checkArrays(Process& process, Window& window);

// A fresh array is cleared, like any fresh memory.
void addArray(Process& process, Window& window, const LiveArray& array, Window::Contents contents);
// The GPU must be idle.
void checkArray(Process& process, Window& window, const LiveArray& array);
void addTexture(const Window& window, const LiveTexture& texture);

}  // namespace gpurr::inline recorder
