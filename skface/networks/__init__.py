"""Pretrained networks: their files, checksums and sessions."""

from ._files import NETWORKS, Network, checksum, find_network, network_file
from ._sessions import load_session

__all__ = [
    "NETWORKS",
    "Network",
    "checksum",
    "find_network",
    "load_session",
    "network_file",
]
