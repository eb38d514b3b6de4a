"""Each vector's most similar others, without comparing all pairs."""

import numpy as np
import torch

BLOCK = 1024
SAMPLES_PER_CELL = 1000
CELLS_JOINED = 4


def nearest_pairs(vectors: np.ndarray, count: int) -> set[tuple[int, int]]:
    """Ordered pairs of positions, in which one is among the `count` nearest to the other by dot product.

    A large set is cut into overlapping cells around some of its own vectors, and searched within each cell.
    """
    points = torch.from_numpy(vectors)
    centres = points[::SAMPLES_PER_CELL]
    if len(centres) <= CELLS_JOINED:
        cells = [torch.arange(len(points))]
    else:
        joined = _top(points, centres, CELLS_JOINED)[1]
        cells = [(joined == cell).any(dim=1).nonzero()[:, 0] for cell in range(len(centres))]

    kept = count + 1  # A vector finds itself too.
    best, found = torch.full((len(points), kept), -torch.inf), torch.arange(len(points))[:, None].repeat(1, kept)
    for members in filter(len, cells):
        scores, others = _top(points[members], points[members], min(kept, len(members)))
        scores[(members[others][:, :, None] == found[members][:, None]).any(dim=2)] = -torch.inf
        best[members], order = torch.cat([best[members], scores], dim=1).topk(kept)
        found[members] = torch.cat([found[members], members[others]], dim=1).gather(1, order)
    return {(min(i, j), max(i, j)) for i, row in enumerate(found.tolist()) for j in row if i != j}


def _top(queries: torch.Tensor, points: torch.Tensor, count: int) -> tuple[torch.Tensor, torch.Tensor]:
    blocks = [(block @ points.T).topk(count) for block in queries.split(BLOCK)]
    return torch.cat([block.values for block in blocks]), torch.cat([block.indices for block in blocks])
