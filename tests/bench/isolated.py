"""Runs a measurement in a process of its own, so that it starts cold, and a crash or a hang costs only its own rows."""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import traceback

PATIENCE_SECONDS = float(os.environ.get("TENSORPREP_PATIENCE", 30))
CUDA_ERROR_NOT_INITIALIZED = 3


class Failure(Exception):
    pass


def start_method():
    """A fork spares each process the seconds of importing PyTorch, but cannot use CUDA if its parent has started it."""
    try:
        status = ctypes.CDLL("libcuda.so.1").cuDeviceGetCount(ctypes.byref(ctypes.c_int()))
    except OSError:
        return "fork"
    return "fork" if status == CUDA_ERROR_NOT_INITIALIZED else "spawn"


def serve(pipe, cores, generator, arguments):
    os.setpgid(0, 0)
    # What a library prints must stay out of the tables.
    os.dup2(2, 1)
    multiprocessing.set_start_method("fork", force=True)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    try:
        for result in generator(*arguments):
            pipe.send(result)
        pipe.send(None)
    except Exception as error:
        if not isinstance(error, ImportError):
            traceback.print_exc()
        pipe.send(Failure(f"{type(error).__name__}: {error}"))


def results(cores, generator, *arguments):
    """Yields what `generator(*arguments)` yields on that many cores, or on all for None. Raises Failure."""
    context = multiprocessing.get_context(start_method())
    reader, writer = context.Pipe(duplex=False)
    process = context.Process(target=serve, args=(writer, cores, generator, arguments))
    process.start()
    writer.close()
    try:
        while reader.poll(PATIENCE_SECONDS):
            result = reader.recv()
            if result is None:
                return
            if isinstance(result, Failure):
                raise result
            yield result
        raise Failure(f"no result within {PATIENCE_SECONDS:.0f} s")
    except EOFError:
        process.join()
        raise Failure(f"its process ended with status {process.exitcode}") from None
    finally:
        # The group holds the process's workers too, which would take cores from the next measurement.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
