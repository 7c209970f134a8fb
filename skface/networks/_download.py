"""Fetch a published network from the Hugging Face Hub."""

import hashlib
import logging
from pathlib import Path

from .._files import atomic_write

HUB = "https://huggingface.co"

_RETRIES, _TIMEOUT_SECONDS = 3, 30


def download(url: str, sha256: str, path: Path) -> None:
    """Write a file that has its checksum, as readable as the user's other files.

    The Hub's library tries again after a passing fault, and heeds ``HF_HUB_OFFLINE``.
    Its own download function would also send a token, and versions of other packages.
    """
    from huggingface_hub import constants, utils

    url = url.replace(HUB, constants.ENDPOINT, 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path, private=False) as file:
        if not constants.HF_HUB_OFFLINE:
            logging.getLogger("skface").warning(f"Downloading {url}, once.")
        response = utils.http_backoff(
            "GET", url, max_retries=_RETRIES, timeout=_TIMEOUT_SECONDS
        )
        content = response.raise_for_status().content
        if hashlib.sha256(content).hexdigest() != sha256:
            raise ValueError("what arrived fails its checksum.")
        file.write(content)
