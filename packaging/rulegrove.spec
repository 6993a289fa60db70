# The PyInstaller recipe. build_executables.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

ROOT = Path(SPECPATH).parent
sys.path.insert(0, SPECPATH)

from assembling import assemble_package
from branding import write_icon, windows_version
from notices import write_licences
from trimming import EXCLUDED_MODULES, without_debug_symbols, without_unused

from rulegrove.services.runtime.libraries import LIBRARIES

ON_WINDOWS = sys.platform == "win32"
WORK = Path(workpath)
SOURCE = assemble_package(WORK / "source")

analysis = Analysis(
    [str(SOURCE / "rulegrove" / "main.py")],
    pathex=[str(SOURCE)],
    datas=[
        (str(ROOT / "resources"), "rulegrove/resources"),
        (str(ROOT / "docs"), "rulegrove/docs"),
        *(entry for name in (*LIBRARIES, "moocore") for entry in copy_metadata(name)),
    ],
    # These are imported by name while the program runs.
    hiddenimports=[
        "_cffi_backend",
        *collect_submodules("pymoo.functions"),
        *collect_submodules("sqlglot"),
        *(
            ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__")
            for path in SOURCE.rglob("*.py")
        ),
    ],
    excludes=EXCLUDED_MODULES,
)
binaries, datas = without_unused(analysis.binaries, analysis.datas)
licences = write_licences([*analysis.pure, *binaries], WORK / "build.json")
datas.append(("rulegrove/resources/licences/build.json", str(licences), "DATA"))
modules = PYZ(analysis.pure)


def executable(name, **options):
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, upx=False, **options)


if ON_WINDOWS:  # There, a program has either a console or none.
    icon = str(write_icon(WORK / "icon.ico"))
    programs = [
        executable(name, console=console, icon=icon, version=windows_version(name))
        for name, console in (("RuleGrove", False), ("rulegrove-cli", True))
    ]
else:
    programs = [executable("RuleGrove")]
    binaries = without_debug_symbols(binaries, WORK / "stripped")

COLLECT(*programs, binaries, datas, name="RuleGrove", upx=False)
