"""Pretrained networks: their files, checksums and sessions."""

from ._files import NETWORKS, Network, checksum, network_file
from ._sessions import load_session

__all__ = ["NETWORKS", "Network", "checksum", "load_session", "network_file"]
