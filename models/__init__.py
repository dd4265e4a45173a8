"""Encoders and their batching, on torch alone: nothing here needs Spark or Ray."""

import os

# Without this, the hub's client contacts the hub even to load a cached model. It reads the variable on import.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
