"""A model's entities, corrected by answers."""

import numpy as np
from numpy.typing import NDArray

from corefnet.document.closure import DIFFERENT, SAME


def regroup(labels: NDArray[np.int8], weights: NDArray[np.floating], predicted: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each mention, the first mention of its entity. Every label holds, and elsewhere the model decides.

    ``weights`` are the antecedent probabilities, and ``predicted`` the entities that the model made of them alone.
    """
    size = len(labels)
    answered = (labels == SAME).argmax(1)
    groups: NDArray[np.int64] = answered.copy()
    apart = labels == DIFFERENT
    for mention in np.flatnonzero(answered == np.arange(size)):
        mates = predicted[:mention] == predicted[mention]
        if not mates.any():
            continue
        before = groups[:mention]
        forbidden = np.zeros(size, dtype=bool)
        forbidden[before[apart[mention, :mention]]] = True
        allowed = ~forbidden[before]
        entities = np.bincount(before, (weights[mention, :mention] + 1e-9 * mates) * allowed)
        # If answers forbid the model's choice, its next one must beat "new entity".
        if (mates & allowed).any() or entities.max() > weights[mention, mention]:
            groups[answered == mention] = entities.argmax()
    return groups
