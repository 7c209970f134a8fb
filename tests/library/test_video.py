import numpy as np
import pytest
from PIL import Image

from skface import UnreadablePhotoError
from skface.photos import read_frames

av = pytest.importorskip("av")

RATE = 30
# Start, end, person, and where they are at the start and at the end. 0 to 2 are known.
SCENE = [
    (0, 3, 0, 0.3, 0.3),
    (3, 5, 7, 0.3, 0.3),  # A cut to a stranger, in the same place.
    (5, 6.1, 1, 0.3, 0.3),
    (8, 10, 2, 0.05, 0.75),
    (8, 10, 8, 0.75, 0.05),  # They cross.
    (13, 15, 0, 0.1, 0.2),
    (14, 15, 1, 0.7, 0.7),
]


def script(n_rounds):
    return [
        (a + 15 * i, b + 15 * i, *rest)
        for i in range(n_rounds)
        for a, b, *rest in SCENE
    ]


def write_video(path, gt, appearances, size=(1920, 1080), rotation=0):
    tiles = {
        p: Image.open(gt[p][9]).resize((size[0] // 4, size[0] * 3 // 16))
        for _, _, p, _, _ in appearances
    }
    with av.open(str(path), "w") as video:
        stream = video.add_stream("libx264", RATE, options={"preset": "ultrafast"})
        codec = stream.codec_context
        codec.width, codec.height = size[::-1] if rotation % 180 else size
        for time in np.arange(max(a[1] for a in appearances) * RATE) / RATE:
            frame = Image.new("RGB", size, "grey")
            for start, end, person, first, last in appearances:
                if start <= time < end:
                    left = np.interp(time, (start, end), (first, last)) * size[0]
                    frame.paste(tiles[person], (int(left), size[1] // 4))
            video.mux(
                stream.encode(
                    av.VideoFrame.from_image(frame.rotate(rotation, expand=True))
                )
            )
        video.mux(stream.encode())
    return path


def test_a_minute_with_cuts_crossings_and_strangers(gt, family, tmp_path):
    names = dict(enumerate(["Ada", '<b>"Bo" & co', "=Cy"]))
    tracks = family.identify_video(write_video(tmp_path / "a.mp4", gt, script(4)))
    expected = [
        (names[p], start, end) for start, end, p, _, _ in script(4) if p in names
    ]
    # Ada stays from the end of one round into the next.
    expected = [e for e in expected if e[0] != "Ada" or e[1] in (0, 58)]
    expected = sorted(
        [*expected, *(("Ada", s, s + 5) for s in (13, 28, 43))], key=lambda e: e[1]
    )
    named = [track for track in tracks if track.name]
    assert [track.name for track in named] == [name for name, _, _ in expected]
    times = [(track.start, track.end) for track in named]
    assert np.abs(np.subtract(times, [e[1:] for e in expected])).max() <= 0.5
    assert {round(t.start) % 15 for t in tracks if not t.name} >= {3, 8}


def test_a_phones_rotation_is_obeyed(gt, tmp_path):
    path = write_video(tmp_path / "a.mp4", gt, [(0, 1, 0, 0.1, 0.1)], (320, 240), 90)
    upright = write_video(tmp_path / "b.mp4", gt, [(0, 1, 0, 0.1, 0.1)], (320, 240))
    # The track's matrix, in 16.16 fixed point: from no turn to a quarter to the right.
    plain, turned = (
        np.array([65536 * n for n in m], ">i4").tobytes()
        for m in ([1, 0, 0, 0, 1], [0, 1, 0, -1, 0])
    )
    head, mark, tail = path.read_bytes().partition(b"tkhd")
    path.write_bytes(head + mark + tail.replace(plain, turned, 1))
    first, second = (next(read_frames(p, 1)).pixels for p in (path, upright))
    assert np.abs(first.astype(int) - second).mean() < 3


def test_an_animated_gif_is_a_video(cli, gt, family, tmp_path):
    first, *others = (Image.open(gt[p][9]) for p in (0, 7, 2))
    first.save(tmp_path / "a.gif", save_all=True, append_images=others, duration=1000)
    tracks = family.identify_video(tmp_path / "a.gif")
    assert [(t.name, t.start, t.end) for t in tracks] == [
        ("Ada", 0, 1),
        (None, 1, 2),
        ("=Cy", 2, 3),
    ]
    (tmp_path / "junk.mp4").write_text("junk")
    code, out, errors = cli("identify", family.path, tmp_path)
    assert (code, out.count("a.gif"), "junk.mp4: cannot read" in errors) == (1, 3, True)


def test_a_playlist_opens_no_other_file(tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "other.gif")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.gif\n")
    with pytest.raises(UnreadablePhotoError, match=r"list\.mp4: cannot read the video"):
        next(read_frames(tmp_path / "list.mp4", 1))
