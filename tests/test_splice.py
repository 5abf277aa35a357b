"""The stage that recombines queue entries where the state changes."""
import pytest

from inference_support import STATE
from support import build, fuzz, saved, state


def message(verb):
    sealed = [verb]
    while len(sealed) < 41 + 7 * verb:
        sealed.append((sealed[-1] * 167 + len(sealed)) % 251)
    return bytes(sealed)


def first_verbs(data):
    verbs = []
    while len(verbs) < 3 and data and data.startswith(message(data[0])):
        verbs.append(data[0])
        data = data[len(message(data[0])):]
    return tuple(verbs)


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    return build(tmp_path_factory.mktemp("orders"), STATE / "orders.c")


def spliced(folder, program, env):
    seeds = [b"".join(map(message, verbs)) for verbs in ((0, 1, 2), (3, 4, 5))]
    instance = fuzz(folder, program, executions=200_000, seeds=seeds,
                    env={"AFL_SP_INCLUDE": "phase", **env}).instance
    return [path.read_bytes() for path in saved(instance, "queue") if "op:splice" in path.name]


def test_entries_are_cut_between_messages_and_joined_in_new_orders(tmp_path, orders):
    found = set(map(first_verbs, spliced(tmp_path, orders, {})))
    mixed = [verbs for verbs in found if len(verbs) == 3 and min(verbs) <= 2 < max(verbs)]
    assert len(mixed) >= 5


@pytest.mark.parametrize("env", [{"AFL_SP_FEEDBACK": "max"}, {"AFL_SP_RULES": "paper"}])
def test_it_needs_histories_and_our_own_rules(tmp_path, orders, env):
    assert not spliced(tmp_path, orders, env)


def test_a_run_ends_although_no_entry_can_be_divided(tmp_path):
    done = fuzz(tmp_path, build(tmp_path, STATE / "protocol.c", "-DMESSAGE_SIZE=1"),
                executions=100_000, flags=["-G", 1])
    assert "machine" in {each["role"] for each in state(done.instance)["variables"]}
