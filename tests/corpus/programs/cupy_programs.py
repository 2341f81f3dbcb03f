"""Programs in CuPy."""

import cupy
import numpy as np
from cupyx.scipy import ndimage, sparse

random = np.random.default_rng(0)


def uniform(*shape, dtype="float32"):
    return cupy.asarray(random.random(shape, dtype))


def conjugate_gradient():
    """The host reads two scalars in each iteration."""
    side = 1500
    size = side * side
    columns = (np.arange(size)[:, None] + [-side, -1, 0, 1, side]) % size
    parts = np.tile([-1, -1, 4.01, -1, -1], size), columns.ravel().astype("i"), np.arange(0, 5 * size + 1, 5, "i")
    matrix = sparse.csr_matrix(tuple(map(cupy.asarray, parts)), shape=(size, size))
    wanted = uniform(size, dtype="float64")

    def step():
        solution, residual, direction = cupy.zeros(size), wanted.copy(), wanted.copy()
        error = float(residual @ residual)
        for _ in range(20):
            image = matrix @ direction
            length = error / float(direction @ image)
            solution += length * direction
            residual -= length * image
            error, before = float(residual @ residual), error
            direction = residual + error / before * direction

    return step


def k_means():
    points, labels = uniform(200000, 32), cupy.arange(64)

    def step():
        centres = points[:64]
        for _ in range(5):
            nearest = ((centres * centres).sum(1) - 2 * points @ centres.T).argmin(1)
            members = (nearest == labels[:, None]).astype("float32")
            centres = members @ points / (members.sum(1)[:, None] + 1)

    return step


def spectral_flow():
    """The vorticity of a fluid in two dimensions."""
    side = 1024
    waves = np.fft.fftfreq(side, 1 / side).astype("float32")
    across, along = cupy.asarray(1j * waves[:, None]), cupy.asarray(1j * waves[None, : side // 2 + 1])
    squares = 1 - (across * across + along * along).real
    start = cupy.fft.rfft2(uniform(side, side)) / squares

    def step():
        vorticity, real = start, cupy.fft.irfft2
        for _ in range(6):
            stream = vorticity / squares
            carried = real(along * stream) * real(across * vorticity) - real(across * stream) * real(along * vorticity)
            vorticity = (vorticity - 1e-3 * cupy.fft.rfft2(carried)) / (1 + 1e-6 * squares)

    return step


def image_filters():
    image = uniform(3072, 3072)

    def step():
        smooth = ndimage.gaussian_filter(ndimage.median_filter(image, 3), 2)
        edges = cupy.hypot(ndimage.sobel(smooth, 0), ndimage.sobel(smooth, 1))
        ndimage.zoom(ndimage.maximum_filter(edges, 5), 0.5, order=1)

    return step


def sort_and_join():
    orders, customers = (cupy.asarray(random.integers(1 << 22, size=size)) for size in (6000000, 500000))
    prices = uniform(len(orders))

    def step():
        known = cupy.sort(customers)
        matches = known[cupy.searchsorted(known, orders) % len(known)] == orders
        order = cupy.argsort(orders)
        cupy.cumsum((prices * matches)[order])

    return step
