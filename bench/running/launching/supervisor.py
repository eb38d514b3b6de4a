"""Run tasks in worker processes, so that one that is killed takes nothing else with it.

The workers are forks of a supervisor that has done the slow imports and nothing else. So they start at once, and no
process that has threads or a GPU context is ever forked. Unlike multiprocessing's own fork server, it does not run the
user's script again.
"""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

PRELOADED = (
    "actionbench.bench.running.launching.worker",
    "actionbench.baselines.training.trainer",
    "actionbench.datamodules.module",
)
ENDING_SECONDS = 2


@dataclass(frozen=True)
class Died:
    """The outcome of a task whose process ended under it."""

    exit_code: int | None

    def __str__(self) -> str:
        if self.exit_code == -signal.SIGKILL:
            return "Its process was killed, which usually means that memory ran out."
        if self.exit_code and self.exit_code < 0:
            return f"Its process was ended by a signal: {signal.strsignal(-self.exit_code)}."
        return f"Its process ended with the status {self.exit_code}."


@dataclass(frozen=True)
class _Batch:
    tasks: bytes  # Unpickled only in a worker, where the user's code can be imported.
    count: int
    slots: int
    extra_slots: int
    folder: Path = field(default_factory=Path.cwd)
    import_path: list[str] = field(default_factory=lambda: list(sys.path))
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))


class Supervisor:
    """One per process. It starts when it is first asked for, and ends with the process that asked."""

    _running: Supervisor | None = None

    def __init__(self, may_fork: bool) -> None:
        self._connection, far_end = Pipe()
        if may_fork and _has_one_thread():
            sys.stdout.flush()
            if not (pid := os.fork()):
                self._connection.close()
                _serve(far_end)
        else:
            command = [sys.executable, "-P", "-m", __name__, str(far_end.fileno())]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, _before_users_code()))}
            pid = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=environment, pass_fds=[far_end.fileno()]).pid
        far_end.close()
        self._pid, self._is_busy = pid, False

    @classmethod
    def shared(cls, may_fork: bool = False) -> Supervisor:
        """Asking early lets it import while the caller plans. Only a program that ends soon should let it be a fork."""
        cls._running = cls._running or cls(may_fork)
        return cls._running

    def run(self, tasks: Sequence[Callable[[], Any]], slots: int, extra_slots: int = 0) -> list[Any]:
        """Each task's result, or `Died`. `slots` run at a time, and at the start `extra_slots` more."""
        self._is_busy = True
        try:
            self._connection.send(_Batch(pickle.dumps(tasks), len(tasks), slots, extra_slots))
            outcomes = self._connection.recv()
        except EOFError, ConnectionError:
            self.stop()
            return [Died(-signal.SIGKILL)] * len(tasks)
        except BaseException:
            self.stop()
            raise
        self._is_busy = False
        return outcomes

    def stop(self) -> None:
        """Return once no worker is left."""
        if Supervisor._running is self:
            Supervisor._running = None
            with suppress(OSError):
                if self._is_busy:
                    self._connection.send(None)
                    self._connection.poll(ENDING_SECONDS)
                os.kill(self._pid, signal.SIGKILL)
                os.waitpid(self._pid, 0)
            self._connection.close()


@contextmanager
def supervised() -> Iterator[None]:
    """For a command that will run fits. It is entered before the command's own imports, which start threads."""
    supervisor = Supervisor.shared(may_fork=True) if os.name == "posix" else None
    try:
        yield
    finally:
        if supervisor:
            supervisor.stop()


def _has_one_thread() -> bool:
    return sys.platform == "linux" and len(list(Path("/proc/self/task").iterdir())) == 1


def _before_users_code() -> list[str]:
    """Where this process found actionbench, in case that is not where a new one would."""
    return [str(Path(import_module("actionbench").__path__[0]).parent), os.environ.get("PYTHONPATH", "")]


def _serve(caller: Connection) -> None:
    try:
        # The caller hears of Ctrl-C too, and stops everything.
        signal.signal(signal.SIGINT, lambda *_: None)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # It would start its threads on import.
        for module in PRELOADED:
            import_module(module)
        while batch := caller.recv():
            caller.send(_supervise(batch, caller))
    except EOFError, ConnectionError:
        pass  # The caller has ended.
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _supervise(batch: _Batch, caller: Connection) -> list[Any]:
    # macOS's own libraries do not survive a fork.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    waiting, outcomes = deque(range(batch.count)), {}
    busy: dict[Connection, tuple[BaseProcess, int]] = {}

    def assign(worker: BaseProcess, connection: Connection) -> None:
        busy[connection] = worker, waiting.popleft()
        with suppress(ConnectionError):  # It has died, which the loop below will see.
            connection.send(busy[connection][1])

    def start() -> None:
        connection, far_end = context.Pipe()
        (worker := context.Process(target=_work, args=(batch, far_end, [caller, connection, *busy]))).start()
        far_end.close()
        assign(worker, connection)

    try:
        for _ in range(min(batch.count, batch.slots + batch.extra_slots)):
            start()
        while busy:
            ready = wait([caller, *busy, *(worker.sentinel for worker, _ in busy.values())])
            if caller in ready:
                raise EOFError
            for connection in [c for c, (worker, _) in busy.items() if c in ready or worker.sentinel in ready]:
                worker, number = busy.pop(connection)
                with suppress(EOFError, ConnectionError):
                    if connection.poll():
                        outcomes[number] = connection.recv_bytes()
                if number in outcomes and waiting and len(busy) < batch.slots:
                    assign(worker, connection)
                    continue
                connection.close()
                worker.join(ENDING_SECONDS)
                worker.kill()
                outcomes.setdefault(number, pickle.dumps(Died(worker.exitcode)))
                if waiting and len(busy) < batch.slots:
                    start()
    finally:
        for worker, _ in busy.values():
            worker.kill()
            worker.join()
    return [pickle.loads(outcomes[number]) for number in range(batch.count)]


def _work(batch: _Batch, connection: Connection, inherited: list[Connection]) -> None:
    for other in inherited:
        other.close()
    signal.signal(signal.SIGINT, lambda *_: None)
    os.chdir(batch.folder)
    os.environ.clear()
    os.environ.update(batch.environment)
    sys.path[:] = batch.import_path
    tasks = pickle.loads(batch.tasks)
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(tasks[connection.recv()]())


if __name__ == "__main__":
    import_module(__spec__.name)._serve(Connection(int(sys.argv[1])))
