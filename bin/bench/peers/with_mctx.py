"""DeepMind's Gumbel search in JAX, on pgx's games. Both are built for accelerators."""

import math
from functools import partial

import jax
import jax.numpy as jnp
import mctx
import pgx

from peers.common import NO_NET, OPENING_PLIES, RESNET, SIMULATIONS, WITH_RESNET, searches_a_second

NETS = NO_NET, WITH_RESNET
KEY = jax.random.key(0)


def resnet_weights(game: pgx.Env) -> list[jax.Array]:
    """The stem, which reads pgx's planes, two layers a block, and one for both heads."""
    width = RESNET.n_channels
    tower = [(3, 3, width, width)] * (2 * RESNET.n_blocks)
    move_planes = math.ceil(game.num_actions / math.prod(game.observation_shape[:2]))
    shapes = [(3, 3, game.observation_shape[-1], width), *tower, (1, 1, width, move_planes + 1)]
    return [jax.nn.initializers.lecun_normal()(jax.random.fold_in(KEY, i), shape) for i, shape in enumerate(shapes)]


def forward(weights: list[jax.Array], states: pgx.State) -> tuple[jax.Array, jax.Array]:
    """Logits and values. Without weights, all moves are alike."""
    logits, values = jnp.zeros(states.legal_action_mask.shape), jnp.zeros(states.terminated.shape)
    if weights:
        layout = ("NHWC", "HWIO", "NHWC")
        convolve = partial(
            jax.lax.conv_general_dilated, window_strides=(1, 1), padding="SAME", dimension_numbers=layout
        )
        x = jax.nn.relu(convolve(states.observation.astype(jnp.float32), weights[0]))
        for first, second in zip(weights[1:-1:2], weights[2:-1:2], strict=True):
            x = jax.nn.relu(x + convolve(jax.nn.relu(convolve(x, first)), second))
        heads = convolve(x, weights[-1])
        logits, values = (
            heads[..., 1:].reshape(len(logits), -1)[:, : logits.shape[1]],
            jnp.tanh(heads[..., 0].mean(axis=(1, 2))),
        )
    return jnp.where(states.legal_action_mask, logits, jnp.finfo(logits.dtype).min), values


def grow(
    game: pgx.Env, weights: list[jax.Array], _key: jax.Array, actions: jax.Array, states: pgx.State
) -> tuple[object, pgx.State]:
    children = jax.vmap(game.step)(states, actions)
    rewards = jnp.take_along_axis(children.rewards, states.current_player[:, None], axis=1)[:, 0]
    (logits, values), discounts = forward(weights, children), children.terminated - 1.0
    return mctx.RecurrentFnOutput(reward=rewards, discount=discounts, prior_logits=logits, value=values), children


def speed(net: str, batch: int, name: str = "chess") -> float:
    game = pgx.make(name)
    play = jax.jit(jax.vmap(game.step))
    weights = [] if net == NO_NET else resnet_weights(game)

    @jax.jit
    def search(states: pgx.State) -> jax.Array:
        logits, values = forward(weights, states)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        return mctx.gumbel_muzero_policy(weights, KEY, root, partial(grow, game), SIMULATIONS).action_weights

    starts = jax.vmap(game.init)(jax.random.split(KEY, batch))
    for key in jax.random.split(KEY, OPENING_PLIES):
        starts = play(starts, jax.random.categorical(key, forward([], starts)[0]))
    return SIMULATIONS * batch * searches_a_second(lambda states: search(states).block_until_ready(), [starts])
