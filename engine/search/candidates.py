"""A level's new models: the distinct neighbours of the models kept at the level before."""

from bisect import bisect_right
from itertools import accumulate
from typing import Any

from engine.errors import TooLargeError, counted
from engine.lattice.neighbourhoods import Neighbourhood
from engine.lattice.system import Structure
from engine.runtime import limits


class Candidates:
    """Each new model is a move from the first parent that leads to it, and has one number."""

    def __init__(
        self, neighbourhood: Neighbourhood[Any], parents: list[Structure], level: int
    ) -> None:
        self._neighbourhood = neighbourhood
        self._parents = parents
        _check_count(
            sum(neighbourhood.count(parent) or 0 for parent in parents), level, len(parents)
        )
        self._all_moves: list[list[Any]] = []
        listed = 0
        for parent in parents:
            self._all_moves.append(neighbourhood.moves(parent))
            listed += len(self._all_moves[-1])
            _check_count(listed, level, len(parents))

        self._parents_of: dict[Structure, list[int]] = {}
        self.moves = [list(moves) for moves in self._all_moves]
        if len(parents) > 1:
            self._drop_repeats()
        self._firsts = [0, *accumulate(map(len, self.moves))]

    def _drop_repeats(self) -> None:
        shared = self._neighbourhood.shared_moves(self._parents, self._all_moves)
        for parent, places in enumerate(shared):
            moves, repeats = self.moves[parent], []
            for at in places:
                model = self._neighbourhood.apply(self._parents[parent], moves[at])
                if model in self._parents_of:
                    repeats.append(at)
                self._parents_of.setdefault(model, []).append(parent)
            for at in reversed(repeats):
                del moves[at]

    def __len__(self) -> int:
        return self._firsts[-1]

    def model(self, number: int) -> Structure:
        parent, move = self._locate(number)
        return self._neighbourhood.apply(self._parents[parent], move)

    def keep(self, number: int) -> list[int]:
        """Mark a candidate as kept, and return the places of all its parents."""
        parent, move = self._locate(number)
        model = self.model(number)
        self._neighbourhood.keep(model, move, self._all_moves[parent])
        return self._parents_of.get(model, [parent])

    def by_parent(self, numbers: list[int]) -> dict[int, list[Any]]:
        """These candidates' moves, under their parents' places."""
        moves: dict[int, list[Any]] = {}
        for parent, move in map(self._locate, numbers):
            moves.setdefault(parent, []).append(move)
        return moves

    def _locate(self, number: int) -> tuple[int, Any]:
        parent = bisect_right(self._firsts, number) - 1
        return parent, self.moves[parent][number - self._firsts[parent]]


def _check_count(count: int, level: int, parents: int) -> None:
    if count <= limits.MODELS_PER_LEVEL:
        return
    size = counted(count)
    if parents == 1:
        work = f"{size} models"
        advice, option = "Search loopless models, or skip some variables with type 0.", "models"
    else:
        # Counting stops at the limit, and several steps can lead to one model.
        work = f"{size} or more steps"
        advice, option = f"Lower the width, or set the levels to {level - 1}.", "width"
    raise TooLargeError(
        f"Level {level} has {work} to try, and the limit is {limits.MODELS_PER_LEVEL:,}. {advice}",
        option=option,
    )
