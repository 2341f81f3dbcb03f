"""JAX and CuPy, for step.py."""

import os


def jax_step():
    # Otherwise JAX takes three quarters of the GPU, all of which is then saved and hashed.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import numpy as np

    random = np.random.default_rng(0)
    state = {"weights": [jax.device_put(random.normal(0, 0.03, (1024, 1024)).astype("float32")) for _ in range(3)]}

    def loss(weights, batch):
        for layer in weights:
            batch = jax.nn.gelu(batch @ layer)
        return (batch**2).mean()

    @jax.jit
    def descend(weights, batch):
        return jax.tree.map(lambda layer, slope: layer - 0.1 * slope, weights, jax.grad(loss)(weights, batch))

    def draw_inputs():
        state["batch"] = jax.device_put(random.normal(size=(512, 1024)).astype("float32")).block_until_ready()

    def step():
        state["weights"] = jax.block_until_ready(descend(state["weights"], state["batch"]))

    return draw_inputs, step


def cupy_program():
    import cupy

    cupy.random.seed(0)
    matrix = cupy.empty((1024, 1024), "float32")
    squash = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x / (1 + x * x)", "squash")

    def draw_inputs():
        matrix[...] = cupy.random.standard_normal(matrix.shape, "float32")

    return draw_inputs, lambda: float(cupy.sort(squash(matrix @ matrix.T).sum(axis=1))[7])


def cupy_textures():
    """A texture of an array, one of plain memory, and a counter that only kernels ever touch."""
    import cupy
    from cupy.cuda import runtime, texture

    module = cupy.RawModule(
        code="""__device__ int calls;
        extern "C" __global__ void count() { ++calls; }
        extern "C" __global__ void sample(float* out, cudaTextureObject_t image, cudaTextureObject_t line) {
          out[threadIdx.x] += tex2D<float>(image, threadIdx.x % 16, threadIdx.x / 16) *
                              tex1Dfetch<float>(line, threadIdx.x) + calls;
        }"""
    )
    floats = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(floats, 16, 16)
    array.copy_from(cupy.arange(256, dtype="float32").reshape(16, 16))
    line, out = cupy.zeros(256, "float32"), cupy.zeros(256, "float32")

    def texture_of(kind, **resource):
        return texture.TextureObject(texture.ResourceDescriptor(kind, **resource), texture.TextureDescriptor())

    spare, image = (texture_of(runtime.cudaResourceTypeArray, cuArr=array) for _ in range(2))
    linear = texture_of(runtime.cudaResourceTypeLinear, arr=line, chDesc=floats, sizeInBytes=line.nbytes)
    del spare  # leaves a gap in the handles

    def step():
        module.get_function("count")((1,), (1,), ())
        module.get_function("sample")((1,), (256,), (out, image, linear))

    return lambda: cupy.add(line, 1, out=line), step
