"""XM2VTS under the Lausanne protocol (Luettin and Maître 1998)."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from .._validation import check_choice, listing
from ..photos import Face
from ._eye_files import load_face, read_eye_lists
from ._protocol import Protocol

_CLIENTS = """
003 004 005 006 009 012 013 016 017 018 019 020 021 022 024 025 026 027 029 030 032
033 034 035 036 037 038 040 041 042 045 047 049 050 051 052 053 054 055 056 058 060
061 064 065 066 068 069 071 072 073 074 075 078 079 080 082 085 089 090 091 092 099
101 102 103 105 108 110 112 113 115 116 121 122 123 124 125 126 129 132 133 135 136
137 138 140 141 145 146 148 150 152 154 159 163 164 165 166 167 168 169 173 178 179
180 181 182 183 188 191 193 196 197 198 206 207 208 209 210 211 213 216 218 219 221
222 224 227 228 229 231 232 233 235 236 237 240 243 244 246 248 249 253 255 258 259
261 264 266 267 269 270 274 275 278 279 281 282 285 287 288 289 290 292 293 295 305
310 312 316 319 320 321 322 324 325 328 329 330 332 333 334 336 337 338 339 340 342
357 358 359 360 362 364 365 366 369 370 371
"""
_EVALUATION_IMPOSTORS = """
000 002 007 046 057 062 083 093 104 120 143 157 158 177 187 189 203 212 215 242 276
284 301 314 331
"""
_TEST_IMPOSTORS = """
001 008 010 011 023 028 031 039 043 044 048 059 067 070 081 086 087 088 095 096 098
107 109 111 114 119 127 128 130 131 134 142 147 149 153 155 160 161 170 171 172 174
175 176 185 190 199 200 201 202 225 226 234 241 250 263 271 272 280 283 286 300 313
315 317 318 323 335 341 367
"""

_SHOTS = list(product((1, 2, 3, 4), (1, 2)))
_CLIENT_SPLITS = {
    "I": ["train", "evaluation"] * 3 + ["test"] * 2,
    "II": ["train"] * 4 + ["evaluation"] * 2 + ["test"] * 2,
}


def is_xm2vts(root: str | os.PathLike[str]) -> bool:
    """Say whether a folder has images named as XM2VTS names them.

    Parameters
    ----------
    root : path
        The folder.

    Returns
    -------
    bool
        Whether it has an image such as ``342/342_2_1.ppm``.
    """
    return any(Path(root).glob("[0-9][0-9][0-9]/[0-9][0-9][0-9]_[1-4]_[12].ppm"))


def load_xm2vts(root: str | os.PathLike[str], configuration: str = "I") -> Protocol:
    """Read a licensed copy of XM2VTS.

    Parameters
    ----------
    root : path
        Holds images such as ``342/342_2_1.ppm`` (person, session, shot), and perhaps
        their eyes: Idiap's ``.pos`` file beside each image, or Surrey's lists, such
        as ``xm_c1_tr_kj.dat``, in it or in a subfolder. The lists come first.
    configuration : {"I", "II"}, default="I"
        I trains on the first shots of sessions 1 to 3 and evaluates on their
        second. II trains on sessions 1 and 2 and evaluates on 3. Both test on 4.

    Returns
    -------
    Protocol
        The faces, with their subjects and splits.

    References
    ----------
    J. Luettin and G. Maître, "Evaluation protocol for the extended M2VTS database
    (XM2VTSDB)", IDIAP-COM 98-05, 1998.
    """
    check_choice(configuration, "configuration", _CLIENT_SPLITS)
    groups = [
        (_CLIENTS, _CLIENT_SPLITS[configuration]),
        (_EVALUATION_IMPOSTORS, ["evaluation"] * len(_SHOTS)),
        (_TEST_IMPOSTORS, ["test"] * len(_SHOTS)),
    ]
    rows = [
        (Path(root, person, f"{person}_{session}_{shot}.ppm"), person, split)
        for people, splits in groups
        for person in people.split()
        for (session, shot), split in zip(_SHOTS, splits, strict=True)
    ]
    paths, subjects, splits = zip(*rows, strict=True)
    if missing := [path.name for path in paths if not path.is_file()]:
        raise FileNotFoundError(f"{root} lacks XM2VTS images: {listing(missing)}.")
    return Protocol(_faces(Path(root), paths), subjects, splits)


def _faces(root: Path, images: Sequence[Path]) -> list[Face]:
    lists = sorted([*root.glob("xm_*.dat"), *root.glob("*/xm_*.dat")])
    if not lists:
        return [load_face(image) for image in images]
    eyes = read_eye_lists(lists)
    if missing := [image.stem for image in images if image.stem not in eyes]:
        raise ValueError(f"The eye lists in {root} lack {listing(missing)}.")
    return [Face(image, *eyes[image.stem]) for image in images]
