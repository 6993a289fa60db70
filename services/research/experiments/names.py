"""What methods are called in tables and sentences."""

from rulegrove.models.research.experiments import ExperimentResult, MethodResult


def short_name(method: str) -> str:
    return method.partition(" (after")[0]


def titled(method: str, variant: str) -> str:
    return ", ".join(filter(None, (short_name(method), variant)))


def method_title(method: MethodResult) -> str:
    return titled(method.method, method.variant)


def method_titles(result: ExperimentResult) -> dict[str, str]:
    return {method.method: method_title(method) for method in result.files[0].methods}
