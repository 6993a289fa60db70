"""The first candidate rules, read from the pruned forest."""

from models.forest import PrunedForest
from services.forest.boxes import Box, node_boxes
from services.progress import Progress


def forest_boxes(pruned: PrunedForest, max_length: int, progress: Progress) -> dict[Box, int]:
    """The way to every node, and each of its tests alone, with the first tree that has it."""
    forest, boxes = pruned.forest, dict[Box, int]()
    for found in node_boxes(forest.trees, forest.dataset.bins, pruned.kept, max_length):
        progress.raise_if_cancelled()
        boxes.setdefault(found.box, found.tree)
        boxes.setdefault(found.steps[-1:], found.tree)
    return boxes
