"""A gallery that is changed at random does as a dict of lists and one formula do."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from numpy.testing import assert_allclose

from skface import EmbeddingVerifier, FaceVerifier, Gallery
from skface.verification import OperatingPoint

PHOTOS = np.random.default_rng(0).normal(size=(12, 8))
names, photos = st.sampled_from(["Ada", "Bob", "Cy", "Di"]), st.integers(0, 11)
is_made = precondition(lambda self: self.gallery.path.exists())


class GalleryMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.gallery = Gallery(Path(self.folder.name, "gallery"))
        self.reader = Gallery(self.gallery.path)
        self.recipe = FaceVerifier(None, EmbeddingVerifier()).without_people()
        curve = np.array([-1, 1]), np.log([1, 1e-6])
        self.recipe.operating_point_ = OperatingPoint.from_curve(*curve, 0.01)
        self.people = {}

    def teardown(self):
        self.folder.cleanup()

    def change(self, is_allowed, method, *args, **options):
        if is_allowed:
            return method(*args, **options)
        with pytest.raises(
            ValueError, match=r"[Ee]nrolled|same photo|among|themselves"
        ):
            method(*args, **options)

    @rule(batch=st.lists(st.tuples(photos, names), min_size=1, max_size=4))
    def enroll(self, batch):
        owners = {i: name for name, own in self.people.items() for i in own}
        is_allowed = all(owners.setdefault(i, name) == name for i, name in batch)
        rows, y = map(list, zip(*batch, strict=True))
        if self.change(
            is_allowed, self.gallery.enroll, PHOTOS[rows], y, self.recipe, True
        ):
            for i, name in batch:
                self.people.setdefault(name, set()).add(i)

    @is_made
    @rule(name=names, into=names)
    def merge(self, name, into):
        if self.change(
            name != into and {name, into} <= {*self.people},
            self.gallery.merge,
            name,
            into,
        ):
            self.people[into] |= self.people.pop(name)

    @is_made
    @rule(old=names, new=names)
    def rename(self, old, new):
        is_allowed = old in self.people and (new == old or new not in self.people)
        if self.change(is_allowed, self.gallery.rename, old, new):
            self.people[new] = self.people.pop(old)

    @is_made
    @rule(name=names)
    def remove(self, name):
        if self.change(name in self.people, self.gallery.remove, name):
            del self.people[name]

    @is_made
    @rule(name=names, i=photos)
    def remove_photo(self, name, i):
        if self.change(
            i in self.people.get(name, ()), self.gallery.remove, name, PHOTOS[i]
        ):
            self.people[name].remove(i)
            self.people = {name: own for name, own in self.people.items() if own}

    @rule()
    def reopen(self):
        self.gallery = Gallery(self.gallery.path)

    @is_made
    @invariant()
    def agrees(self):
        units = PHOTOS / np.linalg.norm(PHOTOS, axis=1, keepdims=True)
        for gallery in self.gallery, self.reader:
            assert gallery.summary().people == {
                n: len(i) for n, i in self.people.items()
            }
            for name, own in self.people.items():
                total = units[list(own)].sum(axis=0)
                decision = gallery.verify(name, PHOTOS[0])
                assert_allclose(
                    decision.score, units[0] @ total / np.linalg.norm(total)
                )
                assert decision.threshold == self.recipe.threshold_


TestGallery = GalleryMachine.TestCase
TestGallery.settings = settings(max_examples=20, stateful_step_count=20)
