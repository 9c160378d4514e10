"""Whatever an agent prints, its driver raises nothing, ends once, and gives facts that keep."""

import ast
import importlib
import json
from collections import defaultdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import given

from midwatch import agents
from midwatch.agents.fields import Fields
from midwatch.core.jobs import Steer, Stop
from midwatch.core.observations import Delivered, Exited, Fact, Failed, Reported
from midwatch.core.secrets import Masker
from support.fuzz import AWKWARD, damage, dice, fuzz, spoil
from support.peers import PROMPT, Conversation, File

pytestmark = [pytest.mark.parametrize("kind", agents.DRIVERS), pytest.mark.slow]
PIECES = ["", '"', "{", "]", "\\", "\\ud800", "\\u0000", "1e999", "NaN", "```", "\\n", "-"]
IDS = ["T", "U", "S", PROMPT, "steer"]


def scripts(kind):
    peer = importlib.import_module(f"support.peers.{kind}").PEER
    return [peer.valid, peer.invalid, peer.failure, peer.nothing, peer.spending(7)]


@cache
def vocabulary(kind):
    """The words that a driver's source compares each field with; under "" are all of them."""
    root, words = Path(agents.__file__).parent, defaultdict(list)
    files = sorted(root.glob(f"{kind}*.py")) or sorted(root.glob("acp/*.py"))

    def texts(*nodes):
        constants = (n.value for node in nodes for n in ast.walk(node) if type(n) is ast.Constant)
        return [value for value in constants if isinstance(value, str)]

    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text()))):
        if isinstance(node, ast.Match):
            keys = texts(node.subject) or [ast.unparse(node.subject)]
            found = texts(*(case.pattern for case in node.cases))
        elif isinstance(node, ast.Compare):
            keys, found = texts(node.left), texts(*node.comparators)
        else:
            continue
        for key in ("", *keys):
            words[key] += found
    return words


class Invented(dict):
    """A message that makes each field up when it is asked for, and so reaches deep branches."""

    def __init__(self, words, dice):
        super().__init__(made="up")
        self.words, self.dice = words, dice

    def get(self, key, default=None):
        if key not in self:
            words, dice = self.words, self.dice
            inner, word = Invented(words, dice), dice.choice(words[key] or words[""] or IDS)
            values = [word, inner, [inner], dice.choice(AWKWARD), dice.choice([1, 2, 3, 100]), None]
            weights = [30 if words[key] else 3, 5, 1, 2, 2, 2]
            is_id = key.endswith(("Id", "id")) and dice.random() < 0.6
            self[key] = dice.choice([None, *IDS]) if is_id else dice.choices(values, weights)[0]
        return self[key]


def ends_well(talk, dice):
    driver, stop = talk.driver, dice.choice([None, None, *Stop])
    driver.exited(dice.choice([0, 1, -9]), stop)
    endings = talk.facts(Reported | Failed)
    assert len(endings) == 1 or (stop and not endings)
    assert talk.facts(Exited) == driver.facts[-1:]
    assert [receipt.delivery for receipt in talk.facts(Delivered)].count(PROMPT) == 1
    for fact in map(Masker([]).record, driver.facts):  # as through the journal
        assert msgspec.json.decode(msgspec.json.encode(fact), type=Fact) == fact


@fuzz(150)
@given(dice=dice)
def test_a_damaged_conversation(kind, dice):
    talk, steps = Conversation(kind), list(dice.choice(scripts(kind)).steps)
    if dice.random() < 0.3:
        steps.insert(dice.randint(0, len(steps)), dice.choice(scripts(kind)[0].steps))
    for step in map(talk.resolve, steps):
        wrap, value = (File, step.content) if isinstance(step, File) else (lambda x: x, step)
        chance = dice.random() * len(steps)
        if chance < 0.7:
            value = spoil(value, dice)
        elif chance < 1:
            value = damage(json.dumps(value), dice, PIECES)
        talk.play([wrap(value)])
    ends_well(talk, dice)


@fuzz(60)
@given(dice=dice)
def test_invented_messages(kind, dice):
    steps = dice.choice(scripts(kind)).steps
    cut = dice.randint(0, len(steps))
    talk = Conversation(kind).play(steps[:cut])
    if dice.random() < 0.3:
        talk.driver.steer(Steer("steer", "Use tabs"))
    with patch.object(Fields, "parse", lambda _: Fields(Invented(vocabulary(kind), dice))):
        for second in range(dice.choice([3, 30, 100])):
            talk.driver.line("{}")
            talk.driver.tick(second, 1.8e9)
            if dice.random() < 0.005:
                talk.driver.interrupt()
    ends_well(talk.play(steps[cut:]), dice)
