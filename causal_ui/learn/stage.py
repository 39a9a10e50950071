"""The controls that the lessons on chain, fork and collider share."""

from dataclasses import dataclass, replace

import streamlit as st

from causal_core.examples.structures import EDGES
from causal_core.learn.sample import Inferences, read
from causal_core.learn.scenes import PRESETS, Scene

from . import controls

ROWS = (50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000, 1_000_000)


@dataclass(frozen=True)
class Stage:
    scene: Scene
    preset: str | None
    family: str
    seed: int

    def readings(self) -> dict[str, Inferences]:
        samples = {name: self.scene.structure(name).counts(self.scene.rows, self.seed) for name in EDGES}
        return {name: read(sample, family=self.family) for name, sample in samples.items()}


def set_stage(*, sampled: bool, tested: bool) -> Stage:
    """Controls that a lesson does not use are greyed out."""
    generator, seed = _generator()
    with controls.toolbar():
        presets = st.container(width=190)
        rows = controls.steps("Rows m", "rows", ROWS, Scene().rows, disabled=not sampled)
        family = controls.family("family", disabled=not tested)
        controls.fresh_sample(seed, disabled=not sampled)
    scene = Scene(rows=rows, **generator)
    preset = next((name for name, one in PRESETS.items() if replace(one, rows=rows) == scene), None)
    with presets:
        controls.shortcut("Scene", "preset", {name: vars(one) for name, one in PRESETS.items()}, preset, "Your own")
    return Stage(scene, preset, family, seed)


def _generator() -> tuple[dict[str, int], int]:
    """In the sidebar, so that the pictures stay in view while a slider moves."""
    start = Scene()
    with st.sidebar.container(gap="xsmall"):
        explained = "A node is 1 when a parent is 1, or when its own coin says so. Noise then flips it."
        st.markdown("**Generator**", help=explained)
        explained = "The chance that X = 1 switches Y on by itself; if negative, that it switches Y off."
        values = {
            "direct": controls.percent("Direct effect X → Y", "direct", -100, 100, 0, step=5, help=explained),
            "noise": controls.percent("Noise", "noise", 0, 50, start.noise),
        }
        for node in "XZY":
            key = f"coin_{node.lower()}"
            values[key] = controls.percent(f"{node}'s coin", key, 5, 95, getattr(start, key), step=5)
        return values, controls.seed()
