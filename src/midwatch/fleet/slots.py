"""A node's slots, which all its queues share."""

import asyncio

from temporalio.worker import (
    CustomSlotSupplier,
    FixedSizeSlotSupplier,
    SlotMarkUsedContext,
    SlotPermit,
    SlotReleaseContext,
    SlotReserveContext,
    WorkerTuner,
)

_RESERVATION = 10  # seconds; a claim whose answer was lost is followed by no job


class Slots:
    def __init__(self, size: int) -> None:
        self._size = size
        self._taken: dict[str, asyncio.TimerHandle | None] = {}
        self._freed = asyncio.Event()

    @property
    def has_room(self) -> bool:
        return len(self._taken) < self._size

    def reserve(self, key: str) -> bool:
        if key not in self._taken and self.has_room:
            self._taken[key] = asyncio.get_running_loop().call_later(_RESERVATION, self.free, key)
        return key in self._taken

    def occupy(self, key: str) -> None:
        """Also beyond the size: a job that is this node's cannot go elsewhere."""
        if lapse := self._taken.get(key):
            lapse.cancel()
        self._taken[key] = None

    def free(self, key: str) -> None:
        del self._taken[key]
        self._freed.set()
        self._freed.clear()

    def close(self) -> None:
        self._size = 0

    async def emptied(self) -> None:
        while self._taken:
            await self._freed.wait()

    async def room(self, courtesy: float) -> None:
        """Wait for a free slot, and leave it to others for `courtesy` seconds first."""
        while not self.has_room:
            await self._freed.wait()
            await asyncio.sleep(courtesy)

    def tuner(self, courtesy: float) -> WorkerTuner:
        unused = FixedSizeSlotSupplier(2)
        return WorkerTuner.create_composite(
            workflow_supplier=unused,
            activity_supplier=_WhileRoom(self, courtesy),
            local_activity_supplier=unused,
            nexus_supplier=unused,
        )


class _WhileRoom(CustomSlotSupplier):
    """Lets a worker poll while a slot is free. The poll takes none, or one queue would hog it."""

    def __init__(self, slots: Slots, courtesy: float) -> None:
        self._slots, self._courtesy = slots, courtesy

    async def reserve_slot(self, ctx: SlotReserveContext) -> SlotPermit:
        await asyncio.sleep(0.01)  # for the claim that the last poll brought to take its slot
        await self._slots.room(self._courtesy)
        return SlotPermit()

    def try_reserve_slot(self, ctx: SlotReserveContext) -> None:
        return None

    def mark_slot_used(self, ctx: SlotMarkUsedContext) -> None: ...

    def release_slot(self, ctx: SlotReleaseContext) -> None: ...
