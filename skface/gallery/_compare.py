"""Tell whether two photos show one person."""

from dataclasses import replace

from ..photos import Face, PhotoLike
from ..recipes import make_recipe
from ..verification import USUAL_FAR, Decision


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
    model = make_recipe("sface").without_people()
    table = model.read(model.validate([a, b])).require(2)
    other = table.take([1])
    model.verifier_.set_templates(
        other.column("name"), model.make_templates([(other, None, None)])
    )
    first, second = model.decide(table, claim=0, far=far)
    return replace(first, remarks=first.remarks + second.remarks)
