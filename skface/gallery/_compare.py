"""Tell whether two photos show one person."""

from dataclasses import replace

from ..photos import Face, PhotoLike, as_faces
from ..verification import USUAL_FAR
from ._deciding import decide, remarks
from ._reading import read_photos
from ._recipes import new_model
from ._results import Decision


def compare(
    a: "Face | PhotoLike", b: "Face | PhotoLike", far: float = USUAL_FAR
) -> Decision:
    """Tell whether two photos show one person, with the pretrained recipe "sface".

    It needs the extra ``pretrained``. Of several faces, a large one at the centre is
    judged, or else the largest. A photo with none is an error.

    Parameters
    ----------
    a, b : Face, path, bytes, binary file, PIL image or array
        The photos; their order does not matter to the score.
    far : float, default=0.01
        The share of strangers to accept.

    Returns
    -------
    Decision
        Its ``image``, ``box`` and ``n_faces`` are about ``a``, its ``name`` is that of
        ``b``, and its ``remarks`` are about both.

    Examples
    --------
    >>> compare("beach.jpg", "passport.jpg").accepted  # doctest: +SKIP
    True
    """
    model, _ = new_model("sface", None, far)
    first, second = read_photos(model, as_faces([a, b]), "main")
    probe, other = first.require_face(), second.require_face()
    template = model.verifier_.make_template(other.sample[None])
    score = model.verifier_.compare(probe.sample[None], template[None]).item()
    point = model.operating_point_
    decision = decide(first, probe, second.name, score, point.threshold, point)
    return replace(decision, remarks=(*decision.remarks, *remarks(second, other)))
