"""Pads in data loaders' processes and pools in a thread. Then it ends as it is told to."""

import importlib.util
import os
import signal
import sys
import threading
import time

import torch
from torch.nn import functional


class Padded(torch.utils.data.Dataset):
    def __init__(self, width):
        self.width = width

    def __len__(self):
        return 4

    def __getitem__(self, number):
        return functional.pad(torch.full((1, 4), 0.987654), (self.width, 0))


if __name__ == "__main__":
    ending, *methods = sys.argv[1:]
    print("has the package:", bool(getattr(importlib.util.find_spec("conformance"), "origin", None)))
    for width, method in enumerate(methods, 1):
        loader = torch.utils.data.DataLoader(Padded(width), num_workers=1, multiprocessing_context=method)
        print([batch.tolist() for batch in loader])
    thread = threading.Thread(target=lambda: functional.max_pool1d(torch.full((1, 1, 4), 0.987654), 2))
    thread.start()
    thread.join()
    if ending == "raise":
        functional.avg_pool1d(torch.ones(1, 1, 4), 9)
    if ending == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if ending == "wait":
        try:
            print("ready", flush=True)
            time.sleep(600)
        finally:
            time.sleep(1)  # A second Ctrl-C would come now.
            print("cleaned up")
