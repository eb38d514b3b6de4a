"""The one LightningDataModule behind every dataset."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pytorch_lightning as pl
import torch
from natsort import natsorted
from torch.utils.data import DataLoader, Dataset, Sampler

from actionbench.datamodules.base.reader import Reader
from actionbench.datamodules.base.view import View, joint_variants, to_device_of
from actionbench.datamodules.caching.cache import Rows, ViewCache, refuse_broken
from actionbench.datamodules.catalog import Catalog

RESIDENT_SHARE = 0.25  # Of a GPU's free memory.
MOVED_AT_ONCE = 256


class ActionDataModule(pl.LightningDataModule):
    """Serves one fold. A batch is one tensor per view, then the class indices.

    Loaders yield the stored arrays, and the trainer's transfer hook prepares or augments them on the device.
    `classes` holds the training side's labels, so a test sample of another class has the index -1.

    Args:
        catalog: All samples of the dataset.
        views: The model's inputs, in order.
        readers: A reader for each modality of the views.
        cache: Where computed views are stored.
        roles: The positions in the catalog of the `train`, `val` and `test` samples.
        batch_size: Samples per batch, in each process.
        mirror: Whether augmentation and variants may swap left and right.
        seed: Of the order of the training samples.
        balance_classes: Show each class equally often in an epoch.
    """

    def __init__(
        self,
        catalog: Catalog,
        views: Sequence[View],
        readers: Mapping[str, Reader],
        cache: ViewCache,
        roles: Mapping[str, np.ndarray],
        batch_size: int = 16,
        mirror: bool = True,
        seed: int = 0,
        balance_classes: bool = False,
    ) -> None:
        super().__init__()
        self.catalog, self.views, self.readers, self.cache, self.roles = catalog, views, readers, cache, roles
        self.batch_size, self.mirror, self.seed, self.balance_classes = batch_size, mirror, seed, balance_classes
        self.classes = natsorted(sorted({catalog.labels[i] for i in (*roles["train"], *roles["val"])}))
        index = {label: i for i, label in enumerate(self.classes)}
        self._targets = torch.tensor([index.get(label, -1) for label in catalog.labels])
        self._rows: list[Rows] = []
        self._resident: list[torch.Tensor] = []

    def __getstate__(self) -> dict[str, Any]:
        # A spawned process maps the cache itself.
        return {**vars(self), "_rows": [], "_resident": []}

    def hide_labels(self) -> None:
        """For a model that needs only the names of the classes, and so can know all of them."""
        self.classes, self._targets = self.catalog.classes, torch.full_like(self._targets, -1)

    def prepare_data(self) -> None:
        if self._rows:
            return
        for modality in {view.modality for view in self.views}:
            views = [view for view in self.views if view.modality == modality]
            refuse_broken(self.cache.fill(self.readers[modality], views, self.catalog.sources(modality)))

    def setup(self, stage: str = "") -> None:
        self._rows = self._rows or [
            self.cache.rows(self.readers[view.modality], view, self.catalog.sources(view.modality))
            for view in self.views
        ]

    def teardown(self, stage: str = "") -> None:
        self._resident = []

    def train_dataloader(self) -> DataLoader:
        self._move_in()
        share = (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)
        balanced = self.targets("train") if self.balance_classes else None
        return self._loader(_Shuffled(self.roles["train"], balanced, self.batch_size, self.seed, *share))

    def val_dataloader(self) -> DataLoader:
        self._move_in()
        return self._loader(self._in_order("val"))

    def test_dataloader(self) -> DataLoader:
        return self._loader(self._in_order("test"))

    def predict_dataloader(self) -> DataLoader:
        return self.test_dataloader()

    def on_after_batch_transfer(self, batch: Sequence[torch.Tensor], dataloader_idx: int) -> list[torch.Tensor]:
        *stored, targets = batch
        if not (self.trainer and self.trainer.training):
            return [*self._prepare(stored), targets]
        seed = int(torch.randint(2**62, ()))
        inputs = [
            view.augment(array, torch.Generator().manual_seed(seed), self.mirror)
            for view, array in zip(self.views, stored, strict=True)
        ]
        return [*inputs, targets]

    def inputs(self, role: str) -> Iterator[list[torch.Tensor]]:
        """The role's samples in order, prepared for evaluation and without their labels."""
        return map(self._prepare, self.stored(role))

    def stored(self, role: str) -> Iterator[list[torch.Tensor]]:
        return (self.fetch(positions)[:-1] for positions in self._in_order(role))

    def examples(self, role: str) -> Iterator[tuple[list[torch.Tensor], np.ndarray]]:
        """Every variant of the role's samples, with their places in the role."""
        for number, stored in enumerate(self.stored(role)):
            places = number * self.batch_size + np.arange(len(stored[0]))
            yield from ((inputs, places) for inputs in joint_variants(self.views, stored, self.mirror))

    def limbs(self, role: str) -> list[tuple[str, ...]]:
        return [self.catalog.samples[i].limbs for i in self.roles[role]]

    def targets(self, role: str) -> np.ndarray:
        return self._targets.numpy()[self.roles[role]]

    def fetch(self, positions: np.ndarray) -> list[torch.Tensor]:
        if not self._rows:
            self.prepare_data()
            self.setup()
        return [*(torch.from_numpy(rows(positions)) for rows in self._rows), self._targets[positions]]

    def load(self, positions: np.ndarray) -> list[torch.Tensor]:
        """A loader's batch."""
        if not self._resident:
            return self.fetch(positions)
        picked = to_device_of(self._resident[0], torch.from_numpy(positions))
        return [whole[picked] for whole in self._resident]

    def _move_in(self) -> None:
        """A dataset that fits easily stays on the GPU while it trains, so that no step waits for a copy."""
        device, count = self._device, len(self.catalog)
        if self._resident or count * sum(view.example.nbytes for view in self.views) > room_on(device):
            return
        for positions in np.split(np.arange(count), range(MOVED_AT_ONCE, count, MOVED_AT_ONCE)):
            parts = self.fetch(positions)
            self._resident = self._resident or [p.new_empty(count, *p.shape[1:], device=device) for p in parts]
            for whole, part in zip(self._resident, parts, strict=True):
                whole[positions[0] : positions[-1] + 1] = part

    @property
    def _device(self) -> torch.device:
        return self.trainer.strategy.root_device if self.trainer else torch.device("cpu")

    def _prepare(self, stored: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        return [view.prepare(array) for view, array in zip(self.views, stored, strict=True)]

    def _in_order(self, role: str) -> list[np.ndarray]:
        positions = self.roles[role]
        return [positions[start : start + self.batch_size] for start in range(0, len(positions), self.batch_size)]

    def _loader(self, batches: Sampler | list[np.ndarray]) -> DataLoader:
        # A batch is one read of a mapped array, so worker processes would only add copying.
        pins = self._device.type == "cuda" and not self._resident
        return DataLoader(_Batches(self), None, sampler=batches, pin_memory=pins, generator=torch.Generator())


def room_on(device: torch.device) -> float:
    return RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0


class _Batches(Dataset):
    def __init__(self, data: ActionDataModule) -> None:
        self.data = data

    def __getitem__(self, positions: np.ndarray) -> list[torch.Tensor]:
        return self.data.load(positions)


class _Shuffled(Sampler):
    """Batches of near-equal size, since a last batch of one breaks batch norm.

    The order depends only on seed and epoch. Processes share each batch between them. Given classes to balance,
    an epoch keeps its length and shows each class equally often.
    """

    def __init__(
        self, positions: np.ndarray, balanced: np.ndarray | None, batch_size: int, seed: int, rank: int, processes: int
    ) -> None:
        self.positions, self.balanced, self.seed, self.rank, self.processes = positions, balanced, seed, rank, processes
        smallest = min(batch_size, 2) * processes
        self.count = max(1, min(-(-len(positions) // (batch_size * processes)), len(positions) // smallest))
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[np.ndarray]:
        rng, positions = np.random.default_rng([self.seed, self.epoch]), self.positions
        if self.balanced is not None:
            members = [rng.permutation(positions[self.balanced == label]) for label in np.unique(self.balanced)]
            positions = np.concatenate([np.resize(indices, -(-len(positions) // len(members))) for indices in members])
        order = rng.permutation(positions)[: len(self.positions)]
        for batch in np.array_split(order, self.count):
            yield batch[self.rank :: self.processes]
