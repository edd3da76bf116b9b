"""Fetch one published file, whole and checked, or say why not."""

import warnings
from pathlib import Path

from tqdm import TqdmWarning

# In a notebook, pooch's import asks for ipywidgets, for a bar that is never shown.
with warnings.catch_warnings(action="ignore", category=TqdmWarning):
    import pooch

SILENCE_SECONDS = 30


def cache_folder() -> Path:
    """The user's own folder for downloads."""
    return pooch.os_cache("bayescrowd")


def fetch(url: str, sha256: str, path: Path) -> Path:
    """Download a file unless it is there already. A failure leaves nothing behind."""
    if path.exists():
        # Pooch would replace a file that differs, and this one may be the user's own.
        if pooch.file_hash(path) != sha256:
            raise ValueError(
                f"{path} is not the published file: its checksum differs. Move it away, and it "
                f"will be downloaded again from {url}."
            )
        return path
    downloader = pooch.HTTPDownloader(timeout=SILENCE_SECONDS)
    try:
        pooch.retrieve(url, sha256, path.name, path.parent, downloader=downloader)
    except (OSError, ValueError) as error:
        raise (OSError if isinstance(error, OSError) else ValueError)(
            f"Could not download {path.name} from {url}: {_cause(error)}. Nothing was kept. Try "
            f"again; or fetch it another way and save it as {path.name} in {path.parent}, or set "
            "BAYESCROWD_DATA to a folder that has it."
        ) from error
    return path


def _cause(error: OSError | ValueError) -> str:
    from requests import exceptions

    match error:
        case exceptions.HTTPError(response=reply) if reply is not None:
            return f"the server answered {reply.status_code} {reply.reason}"
        # Silence in the middle of a file comes as a ConnectionError.
        case exceptions.RequestException() if "timed out" in str(error):
            return f"the server sent nothing for {SILENCE_SECONDS} s"
        case exceptions.ChunkedEncodingError():
            return "it was cut short"
        case exceptions.SSLError():
            return "no secure connection could be made"
        case exceptions.ConnectionError():
            return "the server could not be reached"
        case OSError():
            return error.strerror or str(error)
    return "what arrived does not match the published checksum, so it was cut short or has changed"
