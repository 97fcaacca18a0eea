"""Starts and ends a script of tests against PyTorch: SCRIPT LIBRARY [unittest's arguments]."""

import sys
import unittest

import torch
from binding import Device, GpucoreError

NO_DEVICE = 77


def open_or_skip(library):
    try:
        return Device(library)
    except GpucoreError as error:
        print(f"skipped: {error}")
        sys.exit(NO_DEVICE)


def run_tests(device):
    print(f"PyTorch {torch.__version__} against {device.name}")
    outcome = unittest.main(argv=[sys.argv[0], *sys.argv[2:]], exit=False).result
    device.close()
    sys.exit(not outcome.wasSuccessful())
