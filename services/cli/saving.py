"""Saving a project from a command."""

from rulegrove.models.project import Project
from rulegrove.services.cli.output import warn
from rulegrove.services.projects.project_file import ProjectFile, describe_backup


def save(file: ProjectFile, project: Project) -> None:
    if backup := file.save(project):
        warn(describe_backup(file.path, backup))
