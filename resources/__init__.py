"""Presets, champions and other files that ship with antlab."""

from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent
MANUAL_DIRECTORY = RESOURCE_DIRECTORY.resolve().parent
"""The directory with README.md and docs/: the repository root, or the package in a wheel."""
