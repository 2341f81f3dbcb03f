"""Programs in JAX."""

import jax
import jax.numpy as jnp
import numpy as np

random = np.random.default_rng(0)


def normal(*shape, scale=1.0, dtype="float32"):
    return jax.device_put(random.normal(0, scale, shape).astype(dtype))


def advancing(function, state, times):
    compiled, states = jax.jit(function), [state]

    def step():
        for _ in range(times):
            states[0] = compiled(states[0])
        jax.block_until_ready(states)

    return step


def transformer_training():
    """The host uploads each batch, and reads each loss."""
    width = 512
    shapes = [(width, 3 * width), (width, 4 * width), (4 * width, width)]
    state = [[[normal(*shape, scale=0.03) for shape in shapes] for _ in range(2)]]
    table, batches = normal(1000, width), random.integers(1000, size=(4, 16, 256), dtype="int32")

    def loss(layers, tokens):
        hidden = table[tokens]
        for attention, widening, narrowing in layers:
            queries, keys, values = jnp.split(jax.nn.standardize(hidden) @ attention, 3, -1)
            hidden += jax.nn.softmax(queries @ keys.mT / 23) @ values
            hidden += jax.nn.gelu(jax.nn.standardize(hidden) @ widening) @ narrowing
        return (hidden**2).mean()

    @jax.jit
    def descend(layers, tokens):
        value, slopes = jax.value_and_grad(loss)(layers, tokens)
        return jax.tree.map(lambda weight, slope: weight - 1e-3 * slope, layers, slopes), value

    def step():
        for tokens in batches:
            state[0], value = descend(state[0], tokens)
            float(value)

    return step


def shallow_water():
    def slope(field, axis):
        return (jnp.roll(field, -1, axis) - jnp.roll(field, 1, axis)) / 2

    def flow(state):
        height, east, north = state
        east -= 0.01 * (slope(height, 0) + east * slope(east, 0) + north * slope(east, 1))
        north -= 0.01 * (slope(height, 1) + east * slope(north, 0) + north * slope(north, 1))
        return height - 0.01 * (slope(east * (1 + height), 0) + slope(north * (1 + height), 1)), east, north

    return advancing(flow, tuple(normal(1536, 1536, scale=0.01) for _ in range(3)), 24)


def soft_spheres():
    def energy(positions):
        squares = ((positions[:, None] - positions[None]) ** 2).sum(-1) + 1
        return (squares**-6 - squares**-3).sum()

    def move(state):
        positions, velocities = state
        velocities -= 1e-3 * jax.grad(energy)(positions)
        return positions + 1e-3 * velocities, velocities

    return advancing(move, (normal(3072, 3, scale=8), normal(3072, 3)), 10)


def langevin_sampling():
    """Chains of a Bayesian logistic regression."""

    def density(weights, features, signs):
        return jax.nn.log_sigmoid(signs * (features @ weights)).sum() - (weights**2).sum() / 2

    def sample(state):
        weights, key, *data = state
        key, drawn = jax.random.split(key)
        weights += 1e-5 * jax.grad(density)(weights, *data) + 4e-3 * jax.random.normal(drawn, weights.shape)
        return weights, key, *data

    return advancing(sample, (normal(64, 128), jax.random.key(0), normal(40000, 64), jnp.sign(normal(40000, 1))), 20)


def particle_filter():
    def update(state):
        particles, key = state
        key, moving, choosing = jax.random.split(key, 3)
        particles = jnp.sin(particles) + 0.3 * jax.random.normal(moving, particles.shape)
        cumulative = jnp.cumsum(jax.nn.softmax(-((particles - 0.5) ** 2).sum(-1)))
        draws = jax.random.uniform(choosing, cumulative.shape)
        return particles[jnp.searchsorted(cumulative, draws, method="scan_unrolled")], key

    return advancing(update, (normal(500000, 4), jax.random.key(0)), 8)
