"""What is pinned in public_surface.txt has been released. A line goes only with a step in the changelog."""

import dataclasses
import inspect
from pathlib import Path

import typer

import azasync
from azasync.cli.main import app
from azasync.config import Config
from azasync.presets import preset_names

MEMBERS = {
    "Game": "num_actions spatial_policy sides name initial_state legal_actions apply terminal_value encode symmetries"
    " reversible_plies key action_name parse_action parse_position picture num_players value_range num_outcomes"
    " player_to_move move_reward is_chance_turn chance_outcomes sample_chance random_start outcome_name",
    "Solution": "moves score end",
    "Position": "start play play_all history names ending game state mover legal_actions result chances"
    " rewards new_game past_chance",
    "Net": "game architecture provenance save to_module with_module",
    "Searcher": "search",
    "Evaluation": "priors value draw",
    "Cell": "row column text side action is_label",
    "Analysis": "moves best value net_value simulations score",
    "MoveAnalysis": "action prior visits value mate line score",
    "Score": "wins draws losses games score rating",
}


def describe(name, thing):
    if not (inspect.isfunction(thing) or inspect.ismethod(thing)):
        return [name]
    lines = []
    for place, each in enumerate(inspect.signature(thing).parameters.values()):
        where = "keyword" if each.kind == each.KEYWORD_ONLY else place
        lines.append(f"{name} {where} {each.name}" + ("" if each.default is each.empty else f"={each.default!r}"))
    return lines


def surface():
    lines = [line for name in azasync.__all__ for line in describe(name, getattr(azasync, name))]
    for owner, names in MEMBERS.items():
        kind = getattr(azasync, owner)
        fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
        for name in names.split():
            is_data = name in fields or any(name in inspect.get_annotations(base) for base in kind.__mro__)
            lines += describe(f"{owner}.{name}", None if is_data else getattr(kind, name))
    for name, command in typer.main.get_command(app).commands.items():
        lines += [f"azasync {name} {flag}" for parameter in command.params for flag in parameter.opts]
    return {*lines, *(f"key {key}" for key in Config.model_fields), *(f"preset {name}" for name in preset_names())}


def test_the_public_surface_is_as_pinned():
    assert surface() == set(Path(__file__).with_name("public_surface.txt").read_text().splitlines())
