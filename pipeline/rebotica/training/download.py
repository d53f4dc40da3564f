"""Fetching the PharmaCoNER corpus."""

import zipfile
from pathlib import Path

from rebotica.errors import ReboticaError
from rebotica.formats.corpus import track_folder

PHARMACONER = "https://zenodo.org/record/4270158/files/pharmaconer.zip?download=1"
_SECONDS_TO_ANSWER = 60


def download_corpus(url: str, folder: Path, sha256: str | None) -> tuple[Path, Path]:
    """Unpack the archive in `folder`, and give its train and dev folders. Files that are there already stay."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    archive, unpacked = folder / "pharmaconer.zip", folder / "pharmaconer"
    try:
        pooch.retrieve(url, sha256, archive.name, folder, downloader=pooch.HTTPDownloader(timeout=_SECONDS_TO_ANSWER))
    except (OSError, ValueError) as error:
        cause = "its checksum is not the one given" if "hash of" in str(error) else type(error).__name__
        raise ReboticaError(f"{url}: the download failed ({cause}). Try again, or save it as {archive}.") from error
    try:
        with zipfile.ZipFile(archive) as members:
            if members.testzip():
                raise zipfile.BadZipFile
            members.extractall(folder, [name for name in members.namelist() if not (folder / name).exists()])
    except zipfile.BadZipFile as error:
        archive.replace(rejected := archive.with_suffix(".rejected"))
        raise ReboticaError(
            f"{url}: what came is not a whole zip file, and is kept as {rejected}. Try again."
        ) from error
    return track_folder(unpacked, 1, "train").parent, track_folder(unpacked, 1, "dev").parent
