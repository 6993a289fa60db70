"""Build the folder RuleGrove for this system, with its zip and checksum, in dist or [FOLDER]."""

import hashlib
import platform
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def build(destination):
    system = f"{platform.system()}-{platform.machine()}".lower().replace("amd64", "x86_64")
    places = ["--distpath", destination, "--workpath", ROOT / "build" / system]
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "ERROR", *places]
    subprocess.run([*command, ROOT / "packaging" / "rulegrove.spec"], check=True)
    folder = destination / "RuleGrove"
    if sys.platform != "win32":  # Here one program serves both the window and the console.
        (folder / "rulegrove-cli").symlink_to("RuleGrove")

    files = sorted(path for path in folder.rglob("*") if not path.is_dir())
    megabytes = sum(path.lstat().st_size for path in files) / 1e6
    asked = subprocess.run([folder / "rulegrove-cli", "--version"], check=True, capture_output=True)
    archive = destination / f"RuleGrove-{asked.stdout.decode().split()[-1]}-{system}.zip"
    pack(files, archive)
    write_checksum(archive)
    print(f"Built {folder} ({megabytes:.0f} MB) and {archive.name}.")


def pack(files, archive):
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as packed:
        for path in files:
            name = path.relative_to(archive.parent).as_posix()
            if path.is_symlink():  # Followed, the links would hold the largest libraries twice.
                link = zipfile.ZipInfo(name)
                link.external_attr = (stat.S_IFLNK | 0o777) << 16
                packed.writestr(link, str(path.readlink()))
            else:
                packed.write(path, name)


def write_checksum(archive):
    """In the form that `sha256sum --check` reads."""
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    Path(f"{archive}.sha256").write_bytes(f"{digest}  {archive.name}\n".encode())


if __name__ == "__main__":
    build(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "dist")
