"""Take a project file apart, and put it together with something changed."""

import io
import json
import zipfile

import numpy as np


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def manifest_of(members):
    return json.loads(members["manifest.json"])


def with_manifest(members, manifest):
    return {**members, "manifest.json": json.dumps(manifest).encode()}


def array_of(content):
    return np.load(io.BytesIO(content))


def array_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
