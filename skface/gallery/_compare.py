"""Tell whether two photos show one person."""

from dataclasses import replace

from ..photos import Face, PhotoLike
from ..recipes import Recipe
from ..verification import Decision
from ._training import ready_model


def compare(
    a: "Face | PhotoLike",
    b: "Face | PhotoLike",
    far: float | None = None,
    recipe: Recipe = "sface",
) -> Decision:
    """Tell whether two photos show one person.

    Of several faces, a large one at the centre is judged, or else the largest. A photo
    with none is an error.

    Parameters
    ----------
    a, b : Face, path, bytes, binary file, PIL image or array
        The photos; their order does not matter to the score.
    far : float, optional
        The share of strangers to accept; by default the recipe's, which is 0.01.
    recipe : str, FaceVerifier or path, default="sface"
        A model that has a threshold, or its file. "sface" needs the extra
        ``pretrained``.

    Returns
    -------
    Decision
        The decision, which is true if both photos show one person. Its ``image``,
        ``box`` and ``n_faces`` are about ``a``, its ``name`` is that of ``b``, and its
        ``remarks`` are about both.

    Examples
    --------
    >>> compare("beach.jpg", "passport.jpg").accepted  # doctest: +SKIP
    True
    """
    model = ready_model(recipe)
    table = model.read(model.validate([a, b])).require(2)
    other = table.take([1])
    model.verifier_.set_templates(
        other.column("name"), model.make_templates([(other, None, None)])
    )
    (decision,) = model.decide(table.take([0]), claim=0, far=far)
    about_b = Decision.unscored(table[1], decision.threshold, n_judged=1).remarks
    return replace(decision, remarks=decision.remarks + about_b)
