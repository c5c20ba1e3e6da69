"""A whole signal in a few lines: recordings are alike if their loudness moves alike."""

from dataclasses import make_dataclass

import numpy as np

from model.arrays import unit_rows
from model.signals.base import Evidence, Signal, ranked
from model.units import SAMPLE_RATE


class Levels(list):
    feed = list.append

    def finish(self):
        samples = np.concatenate(self)
        return np.resize(samples, (len(samples) // SAMPLE_RATE, SAMPLE_RATE)).std(1).tobytes()


class Loudness(Signal):
    name, dimensions, kinds = "loudness", 16, ("loudness-1",)
    Settings = make_dataclass("Settings", [], frozen=True)

    def extractors(self, query):
        return {"loudness-1": Levels}

    def cut(self, features, start, end):
        return {k: features[k][4 * int(start) : 4 * int(end)] for k in self.kinds if k in features}

    def entries(self, data):
        levels = np.frombuffer(data, np.float32)
        shape = np.interp(np.linspace(0, len(levels) - 1, 16), range(len(levels)), levels)
        return unit_rows(shape - shape.mean()).astype(np.float32)[None]

    def prepare(self, features):
        return self.entries(features["loudness-1"]) if "loudness-1" in features else None

    def propose(self, query, source, count):
        products, tracks, _ = (part[0].tolist() for part in source.nearest(self, query, count))
        return ranked({t: p for t, p in zip(tracks, products, strict=True) if t >= 0}, count)

    def examine(self, query, pairs, source):
        stored = source.read("loudness-1", [pair.track for pair in pairs]).items()
        return {t: Evidence({"shape": (self.entries(d) @ query.T).item()}) for t, d in stored}
