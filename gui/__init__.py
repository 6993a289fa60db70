"""The window. It presents finished values and computes nothing."""

if __name__ == "gui":  # Imported from the top of a checkout, as release 1.0 was.
    import runpy

    runpy.run_path(f"{__path__[0]}/../main.py")  # Makes `rulegrove` importable.
    __import__("rulegrove").old_names.install(__name__)
