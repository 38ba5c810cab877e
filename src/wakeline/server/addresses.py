"""Checking the addresses that a user gives, and showing them without their secrets."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from wakeline.base.errors import WakelineError


def is_loopback(host: str | None) -> bool:
    """Whether a name or address stands for this machine alone. No name is looked up."""
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def without_secrets(url: str) -> str:
    """An address without its user, password and query."""
    return re.sub(r"//[^/]*@", "//", url.split("?")[0])


def split_address(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        _ = parts.port, (parts.hostname or "").encode("idna")
    except ValueError as error:
        raise WakelineError(f"{without_secrets(url)} is no usable address: {error}.") from error
    return parts


def check_web_address(url: str, role: str) -> None:
    parts = split_address(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or not re.fullmatch(r"[!-~]+", url):
        raise WakelineError(f"{role} must be an http:// or https:// address, in ASCII and without spaces.")
    if parts.username is not None:
        raise WakelineError(f"{role} cannot hold a user name and password. Put a key in its query instead.")
