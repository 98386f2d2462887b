#!/usr/bin/env python3
"""Trains the choice between FSAI's two kernels on measured timings, with NumPy alone.

    SEPTA_FSAI_TIMINGS=bench/fsai_timings.csv septa-bench fsai-choice
    scripts/train_fsai_choice.py bench/fsai_timings.csv kernels/fsai_trained.hpp

kernels/fsai_choice.cpp holds the same formulas for inference.
"""

import argparse
import csv
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

HELD_OUT = ("refined", "mixed", "particles", "real")
NODES, SAMPLES, BINS, HIDDEN = 8, 64, 5, 16


@dataclass
class Patterns:
    """The first axis of every array runs over the patterns."""

    lines: list[dict[str, str]]

    def __getitem__(self, column: str) -> Array:
        return np.array([line[column].split() for line in self.lines], dtype=float).squeeze()

    def capacity(self) -> Array:
        return np.maximum(4, 2 ** np.ceil(np.log2(self["longest"])))

    def idle_places(self) -> Array:
        return self.capacity() * self["rows"] - self["entries"]

    def is_sparsely_filled(self) -> NDArray[np.bool_]:
        return self["entries"] <= 0.25 * self.capacity() * self["rows"]

    def loss(self, skewed: NDArray[np.bool_], cost: Array | float = 0) -> Array:
        """The time lost by a choice, as a share of the best choice's."""
        times = np.where(skewed, self["skewed_us"], self["even_us"])
        return (times + cost) / np.minimum(self["skewed_us"], self["even_us"]) - 1

    def features(self) -> Array:
        shared = np.stack([np.log2(self.capacity()) / 2 - 2, np.log2(self["rows"]) / 3 - 5], axis=1)
        return np.concatenate([self["in_bin"].reshape(-1, NODES, BINS) / SAMPLES,
                               np.log2(self["node_entries"] / SAMPLES)[..., None] / 2 - 1.5,
                               np.repeat(shared[:, None], NODES, axis=1)], axis=2)

    def adjacency(self) -> Array:
        links = self["links"].reshape(-1, NODES, NODES)
        weight = (links + links.transpose(0, 2, 1)) / (2 * SAMPLES) + np.eye(NODES)
        scale = weight.sum(axis=2) ** -0.5
        return weight * scale[:, :, None] * scale[:, None, :]


def with_ones(values: Array) -> Array:
    """The last row of each matrix of weights is its bias."""
    return np.concatenate([values, np.ones(values.shape[:-1] + (1,))], axis=-1)


def forward(weights: list[Array], adjacency: Array, features: Array) -> list[Array]:
    """The inputs and outputs of the two convolutions, the pooled values, and the log-odds."""
    first_in = with_ones(adjacency @ features)
    first = np.maximum(first_in @ weights[0], 0)
    second_in = with_ones(adjacency @ first)
    second = np.maximum(second_in @ weights[1], 0)
    pooled = with_ones(second.mean(axis=1))
    return [first_in, first, second_in, second, pooled, pooled @ weights[2]]


def train_network(patterns: Patterns, steps: int) -> list[Array]:
    """Adam on the cross-entropy, where each pattern weighs what a wrong choice would lose."""
    adjacency, features = patterns.adjacency(), patterns.features()
    label = patterns["skewed_us"] < patterns["even_us"]
    stake = np.minimum(patterns.loss(~label), 1)
    stake /= stake.sum()
    random = np.random.default_rng(0)
    weights = [random.normal(0, shape[0] ** -0.5, shape)
               for shape in [(features.shape[2] + 1, HIDDEN), (HIDDEN + 1, HIDDEN), (HIDDEN + 1,)]]
    means = [np.zeros_like(layer) for layer in weights]
    squares = [np.zeros_like(layer) for layer in weights]
    rate, decay = 0.01, 1e-4
    for step in range(1, steps + 1):
        first_in, first, second_in, second, pooled, odds = forward(weights, adjacency, features)
        by_odds = stake * ((1 + np.tanh(odds / 2)) / 2 - label)
        by_second = by_odds[:, None, None] * weights[2][:-1] / NODES * (second > 0)
        by_first = adjacency @ by_second @ weights[1][:-1].T * (first > 0)
        gradients = [np.tensordot(first_in, by_first, ([0, 1], [0, 1])),
                     np.tensordot(second_in, by_second, ([0, 1], [0, 1])), by_odds @ pooled]
        for layer, gradient, mean, square in zip(weights, gradients, means, squares):
            gradient += decay * layer
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient ** 2 - square)
            size = np.sqrt(square / (1 - 0.999 ** step)) + 1e-8
            layer -= rate * mean / (1 - 0.9 ** step) / size
    return [layer.round(4) for layer in weights]


def best_threshold(patterns: Patterns, measure: Array) -> float:
    """The cut, with the skewed kernel above it, that loses least."""
    losses = [patterns.loss(measure > cut).mean() for cut in measure]
    return float(measure[np.argmin(losses)])


def bounds_of_rules(patterns: Patterns) -> tuple[float, float]:
    """The idle places up to which the even kernel always won, and those from which the skewed one
    did on sparsely filled patterns, each with a margin of two."""
    idle = patterns.idle_places()
    skewed_wins = (patterns["skewed_us"] < patterns["even_us"]) & (patterns.capacity() > 4)
    return (float(idle[skewed_wins].min() / 2),
            float(idle[~skewed_wins & patterns.is_sparsely_filled()].max() * 2))


def report(name: str, patterns: Patterns, numbers: dict[str, float], weights: list[Array]) -> None:
    idle = patterns.idle_places()
    surely_even = (patterns.capacity() == 4) | (idle <= numbers["surely_even_up_to"])
    surely_skewed = patterns.is_sparsely_filled() & (idle >= numbers["surely_skewed_from"])
    is_clear = surely_even | surely_skewed
    threshold = idle * patterns.capacity() > numbers["waste_threshold"]
    network = forward(weights, patterns.adjacency(), patterns.features())[-1] > 0
    cost = patterns["network_us"]
    losses = {
        "always even": patterns.loss(idle < 0),
        "always skewed": patterns.loss(idle >= 0),
        "threshold": patterns.loss(threshold),
        "network": patterns.loss(network, cost),
        "network, cost left out": patterns.loss(network),
        "rules, then threshold": patterns.loss(np.where(is_clear, ~surely_even, threshold)),
        "rules, then network": patterns.loss(np.where(is_clear, ~surely_even, network),
                                             cost * ~is_clear)}
    print(f"{name}: {len(idle)} patterns, of which the rules settle {is_clear.sum()}")
    for policy, loss in losses.items():
        print(f"  {policy:24} loses {loss.mean():6.1%} on average, {loss.max():4.0%} at worst")


def header(numbers: dict[str, float], arrays: dict[str, Array]) -> str:
    lines = ["#pragma once",
             "// Written by scripts/train_fsai_choice.py from bench/fsai_timings.csv.", "",
             "#include <array>", "", "// clang-format off", "namespace septa::trained {", "",
             f"inline constexpr int features = {BINS + 3};",
             f"inline constexpr int hidden = {HIDDEN};"]
    lines += [f"inline constexpr double {name} = {value:.9g};" for name, value in numbers.items()]
    for name, values in arrays.items():
        lines += ["", f"inline constexpr std::array<double, {values.size}> {name}{{"]
        lines += textwrap.wrap(", ".join(f"{value + 0:.9g}" for value in values.ravel()) + "};",
                               100, initial_indent="    ", subsequent_indent="    ",
                               break_on_hyphens=False)
    return "\n".join(lines + ["", "}  // namespace septa::trained", "// clang-format on", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("timings", type=Path)
    parser.add_argument("header", type=Path)
    parser.add_argument("--steps", type=int, default=2000)
    arguments = parser.parse_args()
    with arguments.timings.open() as file:
        lines = list(csv.DictReader(line for line in file if not line.startswith("#")))
    training = Patterns([line for line in lines if line["family"] not in HELD_OUT])
    held_out = Patterns([line for line in lines if line["family"] in HELD_OUT])

    weights = train_network(training, arguments.steps)
    even_up_to, skewed_from = bounds_of_rules(training)
    numbers = {"surely_even_up_to": even_up_to, "surely_skewed_from": skewed_from,
               "waste_threshold": best_threshold(training,
                                                 training.idle_places() * training.capacity())}
    report("Training", training, numbers, weights)
    report("Held out", held_out, numbers, weights)

    # One graph and its log-odds, which a test holds the C++ to.
    numbers["example_odds"] = forward(weights, held_out.adjacency(), held_out.features())[-1][0]
    example = np.hstack([held_out[column][0] for column in
                         ("rows", "entries", "longest", "in_bin", "node_entries", "links")])
    arrays = dict(zip(("first_layer", "second_layer", "readout", "example"), weights + [example]))
    arguments.header.write_text(header(numbers, arrays))


if __name__ == "__main__":
    main()
