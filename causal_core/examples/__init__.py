"""Tables to try the product on, each with its roles and its source."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.resources import as_file, files
from typing import Any

import numpy as np
import pandas as pd

from .structures import Structure, simulate


@dataclass(frozen=True)
class Dataset:
    title: str
    frame: pd.DataFrame
    choices: dict[str, Any] = field(default_factory=dict)  # arguments for `discover`
    about: str = ""
    graph: str = ""  # `A -> B` lines
    follow_graph: bool = True  # False where the point is to see an adjustment that the graph advises against
    traits: tuple[str, ...] = ()  # to segment by, if they are not the confounders


def _counted(levels: dict[str, list[str]], counts: Sequence[int]) -> pd.DataFrame:
    """A line for each combination of the levels, the last column changing fastest."""
    return pd.DataFrame(itertools.product(*levels.values()), columns=list(levels)).assign(count=counts)


def _roles(target: str, value: Any, actionable: list[str], confounders: list[str], **others: Any) -> dict[str, Any]:
    return {"target": target, "target_value": value, "actionable": actionable, "confounders": confounders, **others}


def whickham() -> Dataset:
    levels = {"smoker": ["yes", "no"], "age_group": ["18-34", "35-54", "55-64", "65+"], "outcome": ["dead", "alive"]}
    return Dataset(
        "Whickham: smoking and death",
        _counted(levels, [5, 174, 41, 198, 51, 64, 42, 7, 6, 213, 19, 180, 40, 81, 165, 28]),
        _roles("outcome", "dead", ["smoker"], ["age_group"], counts="count"),
        "1,314 women, followed for 20 years. Few of the oldest smoked. Source: Appleton, French and Vanderpump, 1996.",
        "age_group -> smoker\nage_group -> outcome\nsmoker -> outcome",
    )


def berkeley() -> Dataset:
    levels = {"dept": list("ABCDEF"), "gender": ["Male", "Female"], "admit": ["Admitted", "Rejected"]}
    counts = [
        512,
        313,
        89,
        19,
        353,
        207,
        17,
        8,
        120,
        205,
        202,
        391,
        138,
        279,
        131,
        244,
        53,
        138,
        94,
        299,
        22,
        351,
        24,
        317,
    ]
    return Dataset(
        "Berkeley: gender and admission",
        _counted(levels, counts),
        _roles("admit", "Admitted", ["gender"], ["dept"], counts="count"),
        "4,526 applicants to six departments in 1973. The department lies between gender and admission, so adjusting "
        "for it leaves the direct effect only. Source: Bickel, Hammel and O'Connell, 1975.",
        "gender -> dept\ndept -> admit\ngender -> admit",
        follow_graph=False,
    )


def kidney_stones() -> Dataset:
    levels = {"treatment": ["A", "B"], "stone_size": ["small", "large"], "recovered": ["yes", "no"]}
    return Dataset(
        "Kidney stones: two treatments",
        _counted(levels, [81, 6, 192, 71, 234, 36, 55, 25]),
        _roles("recovered", "yes", ["treatment"], ["stone_size"], counts="count"),
        "700 patients. Treatment A got most of the large stones. Source: Charig and others, 1986.",
        "stone_size -> treatment\nstone_size -> recovered\ntreatment -> recovered",
    )


def titanic() -> Dataset:
    levels = {
        "survived": ["No", "Yes"],
        "age": ["Child", "Adult"],
        "sex": ["Male", "Female"],
        "class": ["1st", "2nd", "3rd", "Crew"],
    }
    died = [0, 0, 35, 0, 0, 0, 17, 0, 118, 154, 387, 670, 4, 13, 89, 3]
    survived = [5, 11, 13, 0, 1, 13, 14, 0, 57, 14, 75, 192, 140, 80, 76, 20]
    return Dataset(
        "Titanic: sex and survival",
        _counted(levels, died + survived),
        _roles("survived", "Yes", ["sex"], ["class", "age"], counts="count"),
        "2,201 passengers and crew. Source: Dawson, 1995, through R.",
    )


def _shipped(name: str) -> pd.DataFrame:
    with as_file(files(__package__) / "data" / name) as path:
        return pd.read_csv(path)


def nhefs() -> Dataset:
    return _nhefs("death", "died", "yes", "who died by 1992")


def nhefs_weight() -> Dataset:
    return _nhefs("weight gain", "weight_gain_kg", None, "how much weight they gained meanwhile")


def _nhefs(topic: str, target: str, value: Any, outcome: str) -> Dataset:
    frame = _shipped("nhefs.csv")
    confounders = [name for name in frame if name not in ("quit_smoking", "died", "weight_gain_kg")]
    return Dataset(
        f"NHEFS: quitting smoking and {topic}",
        frame[["quit_smoking", target, *confounders]],
        _roles(target, value, ["quit_smoking"], confounders),
        f"1,629 smokers, a row each: who quit between 1971 and 1982, and {outcome}. Source: the US CDC's NHANES I "
        "Epidemiologic Follow-up Study, as prepared by Hernán and Robins, through the causaldata package.",
    )


def nsw() -> Dataset:
    return Dataset(
        "NSW: job training and earnings",
        _shipped("nsw.csv"),
        _roles("earnings_1978", None, ["training"], [], randomized=True),
        "445 men, of whom 185 were given a place in the National Supported Work programme by lot. Earnings are in "
        "dollars a year. Source: LaLonde, 1986; Dehejia and Wahba, 1999, through the causaldata package.",
    )


def ohio() -> Dataset:
    return Dataset(
        "Ohio: mothers who smoke, children who wheeze",
        _shipped("ohio.csv"),
        _roles("wheezes", "yes", ["mother_smokes"], []),
        "537 children, each seen at ages 7, 8, 9 and 10, so the 2,148 rows are not independent. "
        "Source: Ware and others, 1984, through R's geepack package.",
    )


def hillstrom() -> Dataset:
    return Dataset(
        "Hillstrom: e-mails and visits to a shop",
        _shipped("hillstrom.csv.gz"),
        _roles("visit", 1, ["treatment"], [], counts="count", randomized=True),
        "64,000 customers, sent an e-mail about men's wear, one about women's wear or none, by lot. mens and womens "
        "say what they had bought before; visit and spend came after. Customers who are alike share a line. "
        "Source: Kevin Hillstrom's MineThatData challenge, 2008.",
        traits=("recency", "history_segment", "mens", "womens", "zip_code", "newbie", "channel"),
    )


def planted(rows: int = 20_000, seed: int = 0) -> Dataset:
    random = np.random.default_rng(seed)
    age = random.integers(0, 3, rows)
    coupon, express = random.random(rows) < 0.4, random.random(rows) < 0.5
    channel = random.choice(["app", "phone", "web"], rows)
    flags = {
        "coupon": coupon,
        "newsletter": coupon ^ (random.random(rows) < 0.15),
        "express": express,
        "loyalty_card": random.random(rows) < 0.2 + 0.3 * age,
        "gift_wrap": random.random(rows) < 0.3,
        "bought_again": random.random(rows) < 0.1 + 0.15 * age + 0.12 * coupon + 0.2 * (express & (channel == "app")),
    }
    frame = pd.DataFrame({"age_group": np.array(["young", "middle", "old"])[age], "channel": channel})
    frame = frame.assign(**{name: np.where(flag, "yes", "no") for name, flag in flags.items()})
    return Dataset(
        "Simulated shop: two planted rules",
        frame,
        _roles("bought_again", "yes", list(frame.columns[1:-1]), ["age_group"]),
        "Simulated. The truth: coupon = yes adds 12 points, and channel = app & express = yes adds 20. "
        "The newsletter only "
        "tracks the coupon, and the loyalty card only tracks age.",
        "coupon -> newsletter\ncoupon -> bought_again\nchannel -> bought_again\nexpress -> bought_again\n"
        "age_group -> loyalty_card\nage_group -> bought_again",
    )


def simulated(structure: Structure, rows: int, seed: int = 0, noise_columns: int = 0) -> Dataset:
    options = {name: value for name, value in vars(structure).items() if name != "name"}
    frame = simulate(structure.name, rows, seed, noise_columns=noise_columns, **options)
    return Dataset(
        f"Simulated {structure.name}",
        frame,
        _roles("Y", 1, [name for name in frame if name not in ("Y", "Z")], ["Z"]),
        "Simulated. The truth: setting X to 1 moves the chance of Y = "
        f"1 by {100 * structure.truth().causal:+.1f} points.",
        "\n".join(f"{cause} -> {effect}" for cause, effect in structure.edges),
        follow_graph=structure.name == "fork",
    )


EXAMPLES: dict[str, Callable[[], Dataset]] = {
    "Whickham: smoking and death": whickham,
    "Berkeley: gender and admission": berkeley,
    "Kidney stones: two treatments": kidney_stones,
    "Titanic: sex and survival": titanic,
    "NHEFS: quitting smoking and death": nhefs,
    "NHEFS: quitting smoking and weight gain": nhefs_weight,
    "NSW: job training and earnings": nsw,
    "Ohio: mothers who smoke, children who wheeze": ohio,
    "Hillstrom: e-mails and visits to a shop": hillstrom,
    "Simulated shop: two planted rules": planted,
}
